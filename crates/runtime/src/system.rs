//! The few things that the runtime needs from the operating system and that the standard library lacks.

use std::cell::Cell;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::File;
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::{LockResult, OnceLock, PoisonError};
use std::{io, mem, ptr, thread};

/// The signals that a faulting instruction raises.
pub const FAULT_SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];

/// A panic is reported as one call's error, and must not make every later call fail too.
pub trait Unpoisoned<T> {
    fn unpoisoned(self) -> T;
}

impl<T> Unpoisoned<T> for LockResult<T> {
    fn unpoisoned(self) -> T {
        self.unwrap_or_else(PoisonError::into_inner)
    }
}

static CORES: OnceLock<libc::cpu_set_t> = OnceLock::new();

/// Gives all later threads the calling thread's cores. They would otherwise get those of whichever thread happens to
/// start them, which OpenMP may have pinned to one.
pub fn remember_cores() {
    // SAFETY: all-zero is a valid set, and its size is passed.
    unsafe {
        let mut cores: libc::cpu_set_t = mem::zeroed();
        if libc::sched_getaffinity(0, size_of_val(&cores), &mut cores) == 0 {
            _ = CORES.set(cores);
        }
    }
}

thread_local! {
    static IS_OWN: Cell<bool> = const { Cell::new(false) };
}

/// Whether the calling thread came from [`spawn`].
pub fn is_own_thread() -> bool {
    IS_OWN.get()
}

/// Starts a thread that leaves the program's signals to the program's own threads.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let body = || {
        IS_OWN.set(true);
        if let Some(cores) = CORES.get() {
            // SAFETY: the set's size is passed.
            unsafe { libc::sched_setaffinity(0, size_of_val(cores), cores) };
        }
        body();
    };
    // SAFETY: both sets are initialised before they are read.
    unsafe {
        let (mut blocked, mut original): (libc::sigset_t, libc::sigset_t) = mem::zeroed();
        libc::sigfillset(&mut blocked);
        for signal in FAULT_SIGNALS.into_iter().chain([libc::SIGTRAP, libc::SIGABRT, libc::SIGPROF]) {
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, &mut original);
        // Host callbacks expect the stack of an ordinary C thread.
        let spawned = thread::Builder::new().name(name.into()).stack_size(8 << 20).spawn(body);
        libc::pthread_sigmask(libc::SIG_SETMASK, &original, ptr::null_mut());
        spawned.map(drop)
    }
}

/// A file that has no name and needs no writable directory.
pub fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and the new descriptor has no other owner.
    unsafe {
        match libc::memfd_create(c"anywarp".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

/// A `sysconf` value, or 0 where there is none.
pub fn configuration(name: c_int) -> usize {
    // SAFETY: any name may be asked for.
    unsafe { libc::sysconf(name) }.max(0) as usize
}

/// The file that this code was loaded from.
pub fn own_path() -> Option<PathBuf> {
    // SAFETY: `dladdr` fills the record, and the name lives as long as this code.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        let known = libc::dladdr(own_path as *const c_void, &mut found) != 0 && !found.dli_fname.is_null();
        known.then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}

pub fn at_exit(action: extern "C" fn()) {
    // SAFETY: the library is never unloaded, so the function outlives the process.
    unsafe { libc::atexit(action) };
}

pub fn is_main_thread() -> bool {
    // SAFETY: neither call touches memory.
    unsafe { libc::gettid() == libc::getpid() }
}

pub fn in_forked_children(action: extern "C" fn()) {
    // SAFETY: the library is never unloaded, so the function outlives the process.
    unsafe { libc::pthread_atfork(None, None, Some(action)) };
}

pub fn kill_group(leader: u32) {
    // SAFETY: this touches no memory.
    unsafe { libc::killpg(leader as libc::pid_t, libc::SIGKILL) };
}

/// Tells apart processors that LLVM would compile for differently.
pub fn processor_identity() -> String {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected;
        use std::arch::x86_64::__cpuid_count;
        let [model, features, more] = [(1, 0), (7, 0), (7, 1)].map(|(leaf, subleaf)| __cpuid_count(leaf, subleaf));
        // These two also need the operating system's support.
        let enabled = [is_x86_feature_detected!("avx"), is_x86_feature_detected!("avx512f")];
        format!("{:x?} {enabled:?}", [model.eax, model.ecx, features.ebx, features.ecx, features.edx, more.eax])
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        // SAFETY: any entry may be asked for.
        format!("{:x?}", [libc::AT_HWCAP, libc::AT_HWCAP2].map(|entry| unsafe { libc::getauxval(entry) }))
    }
}

/// Whether anything is mapped at this address.
pub fn is_mapped(address: usize) -> bool {
    let page = address & !(configuration(libc::_SC_PAGESIZE) - 1);
    // SAFETY: `mincore` writes one byte for the one page, and does not touch that page.
    unsafe { libc::mincore(page as *mut c_void, 1, &mut 0) == 0 }
}

/// # Safety
/// All-zero bytes are a valid value of the type.
pub unsafe trait Zeroable {}

/// A table that takes up memory only where it is written.
pub fn zeroed<T: Zeroable>(length: usize) -> Box<[T]> {
    // SAFETY: the promise of `Zeroable`.
    unsafe { Box::new_zeroed_slice(length).assume_init() }
}
