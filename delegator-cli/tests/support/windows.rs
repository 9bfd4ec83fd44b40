//! What stands for signals and modes on Windows.

#![allow(unsafe_code, reason = "the standard library has none of these calls")]

use std::{
    os::windows::{ffi::OsStrExt, io::RawHandle},
    path::Path,
    ptr::null_mut,
};

use windows_sys::Win32::{
    Foundation::CloseHandle,
    Security::{
        Authorization::ConvertStringSecurityDescriptorToSecurityDescriptorW,
        DACL_SECURITY_INFORMATION, SetFileSecurityW,
    },
    System::Threading::{OpenProcess, PROCESS_ALL_ACCESS, TerminateProcess},
};

#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    fn NtSuspendProcess(process: RawHandle) -> i32;
    fn NtResumeProcess(process: RawHandle) -> i32;
}

pub(crate) fn signal(name: &str, pid: u64) {
    unsafe {
        let process = OpenProcess(PROCESS_ALL_ACCESS, 0, pid.try_into().unwrap());
        assert!(match name {
            "KILL" => TerminateProcess(process, 1) != 0,
            "STOP" => NtSuspendProcess(process) == 0,
            "CONT" => NtResumeProcess(process) == 0,
            _ => panic!("Windows has nothing like {name}"),
        });
        CloseHandle(process);
    }
}

/// Lets every user read a file.
pub(crate) fn open_to_all(path: &Path) {
    let path: Vec<_> = path.as_os_str().encode_wide().chain([0]).collect();
    let (list, mut descriptor) = (windows_sys::w!("D:P(A;;FA;;;WD)"), null_mut());
    unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(list, 1, &mut descriptor, null_mut());
        assert_ne!(SetFileSecurityW(path.as_ptr(), DACL_SECURITY_INFORMATION, descriptor), 0);
    }
}
