//! Global variables.

use std::ops::Deref;

use crate::{Value, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Global<'m>(pub(crate) Value<'m>);

impl<'m> Deref for Global<'m> {
    type Target = Value<'m>;

    fn deref(&self) -> &Value<'m> {
        &self.0
    }
}

impl<'m> Global<'m> {
    pub fn address_space(self) -> u32 {
        self.ty().address_space().expect("a global is a pointer")
    }

    pub fn initializer(self) -> Option<Value<'m>> {
        Value::optional(ffi!(LLVMGetInitializer(self.raw)))
    }

    pub fn set_initializer(self, value: Option<Value<'_>>) {
        assert!(value.is_none_or(|value| value.is_constant() && value.ty() == self.value_type()));
        ffi!(LLVMSetInitializer(self.raw, value.map_or(std::ptr::null_mut(), |value| value.raw)));
    }

    pub fn is_read_only(self) -> bool {
        ffi!(LLVMIsGlobalConstant(self.raw)) != 0
    }

    pub fn set_read_only(self, read_only: bool) {
        ffi!(LLVMSetGlobalConstant(self.raw, read_only.into()));
    }

    pub fn is_externally_initialized(self) -> bool {
        ffi!(LLVMIsExternallyInitialized(self.raw)) != 0
    }

    pub fn set_externally_initialized(self, external: bool) {
        ffi!(LLVMSetExternallyInitialized(self.raw, external.into()));
    }

    /// Exports it, with the promise that no other object's definition takes its place.
    pub fn protect(self) {
        ffi!(LLVMSetVisibility(self.raw, llvm_sys::LLVMVisibility::LLVMProtectedVisibility));
    }

    pub fn make_thread_local(self) {
        ffi!(LLVMSetThreadLocal(self.raw, 1));
    }

    pub fn section(self) -> String {
        text::terminated(ffi!(LLVMGetSection(self.raw)))
    }

    pub fn set_section(self, section: &str) {
        ffi!(LLVMSetSection(self.raw, text::c_string(section).as_ptr()));
    }
}
