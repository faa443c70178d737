; Run: lower services strip-dead-prototypes
; Has: call i32 @anywarp_printf(ptr %block, i32 0, ptr %format, ptr %arguments)
; Has: call ptr @anywarp_malloc(ptr %block, i64 %bytes)
; Has: call void @anywarp_free(ptr %block, ptr %pointer)
; Has: call i32 @anywarp_printf(ptr %block, i32 1, ptr @anywarp.assertion
; Has: call void @anywarp.exit()
; Lacks: @anywarp.printf
; Lacks: @anywarp.assert_failed

define i32 @print(ptr %block, ptr %format, ptr %arguments) {
  %count = call i32 @vprintf(ptr %format, ptr %arguments)
  ret i32 %count
}

define ptr @allocate(ptr %block, i64 %bytes) {
  %pointer = call ptr @malloc(i64 %bytes)
  ret ptr %pointer
}

define void @release(ptr %block, ptr %pointer) {
  call void @free(ptr %pointer)
  ret void
}

define void @fail(ptr %block, ptr %text) {
  call void @__assertfail(ptr %text, ptr %text, i32 1, ptr %text, i64 1)
  unreachable
}

declare i32 @vprintf(ptr, ptr)
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @__assertfail(ptr, ptr, i32, ptr, i64)
