//! Files and folders that only their owner can open, by their access control list.
//!
//! Each is created with its list. One that got it afterwards could have been opened in between, and an
//! open handle keeps its rights. The list takes nothing from the folder above, because a profile is not
//! always private: a sandbox may have been given the right to read it.

#![allow(unsafe_code, reason = "the standard library can neither set nor read an access list")]

use std::{
    ffi::c_void,
    fs::File,
    io,
    os::windows::{
        ffi::OsStrExt,
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
    },
    path::Path,
    ptr::null_mut,
};

use windows_sys::Win32::{
    Foundation::{GENERIC_READ, GENERIC_WRITE, INVALID_HANDLE_VALUE, LocalFree},
    Security::{
        ACCESS_ALLOWED_ACE, ACE_HEADER,
        Authorization::{
            ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW,
            GetSecurityInfo, SDDL_REVISION_1, SE_FILE_OBJECT,
        },
        DACL_SECURITY_INFORMATION, GetAce, GetTokenInformation, INHERIT_ONLY_ACE,
        OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
    },
    Storage::FileSystem::{
        CREATE_NEW, CreateDirectoryW, CreateFileW, FILE_ATTRIBUTE_NORMAL, FILE_SHARE_DELETE,
        FILE_SHARE_READ, FILE_SHARE_WRITE,
    },
    System::Threading::{GetCurrentProcess, OpenProcessToken},
};

/// The system and the administrators can take any file, as root can. The third stands for its owner.
const TRUSTED: [&str; 3] = ["S-1-5-18", "S-1-5-32-544", "S-1-3-4"];
/// The types of a list's entries that allow something, and that deny it.
const ALLOWS: u8 = 0;
const DENIES: u8 = 1;

/// Creates a private file, to read and write.
///
/// # Errors
///
/// If it exists, or the operating system refuses.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    let (path, descriptor) = (wide_path(path)?, private_descriptor("")?);
    // SAFETY: the path ends in a zero, and it and the descriptor outlive the call.
    let handle = unsafe {
        CreateFileW(
            path.as_ptr(),
            GENERIC_READ | GENERIC_WRITE,
            // As the standard library opens a file.
            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
            &attributes(&descriptor),
            CREATE_NEW,
            FILE_ATTRIBUTE_NORMAL,
            null_mut(),
        )
    };
    check(handle != INVALID_HANDLE_VALUE)?;
    // SAFETY: the handle is open, and nothing else owns it.
    Ok(unsafe { File::from_raw_handle(handle) })
}

/// Creates a private folder, and any missing above it, unless it exists. What others put in it, as sled
/// does, inherits its list.
///
/// # Errors
///
/// If the operating system refuses.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    path.parent().into_iter().try_for_each(create_private_folder)?;
    let (wide, descriptor) = (wide_path(path)?, private_descriptor("OICI")?);
    // SAFETY: the path ends in a zero, and it and the descriptor outlive the call.
    let created = check(unsafe { CreateDirectoryW(wide.as_ptr(), &attributes(&descriptor)) } != 0);
    // Another process may have been first.
    created.or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
}

/// Why a file is not private to this user; none if it is.
///
/// # Errors
///
/// If the operating system does not say.
pub fn why_not_private(file: &File) -> io::Result<Option<&'static str>> {
    const OPEN: &str = "others can read or change it (`icacls FILE` shows who, and \
                        `icacls FILE /inheritance:r /grant:r YOUR_NAME:F` drops those it inherits)";
    let user = this_user()?;
    let is_trusted = |sid: String| sid == user || TRUSTED.contains(&&*sid);
    let (mut owner, mut list, mut descriptor) = (null_mut(), null_mut(), Allocated(null_mut()));
    // SAFETY: the handle is open. The owner and the list point into the descriptor, which is freed last.
    unsafe {
        let status = GetSecurityInfo(
            file.as_raw_handle(),
            SE_FILE_OBJECT,
            OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
            &mut owner,
            null_mut(),
            &mut list,
            null_mut(),
            &mut descriptor.0,
        );
        if status != 0 {
            return Err(io::Error::from_raw_os_error(status.cast_signed()));
        }
        if owner.is_null() || list.is_null() {
            return Ok(Some("its drive keeps no file private; put it on an NTFS drive"));
        }
        if !is_trusted(sid_text(owner)?) {
            return Ok(Some("it belongs to another user"));
        }
        for index in 0..(*list).AceCount {
            let mut entry = null_mut();
            check(GetAce(list, index.into(), &mut entry) != 0)?;
            let ACE_HEADER { AceType: kind, AceFlags: flags, .. } = *entry.cast();
            if kind == DENIES || u32::from(flags) & INHERIT_ONLY_ACE != 0 {
                continue;
            }
            // Any other type allows on some condition, and has another layout.
            if kind != ALLOWS {
                return Ok(Some(OPEN));
            }
            let whom = &raw mut (*entry.cast::<ACCESS_ALLOWED_ACE>()).SidStart;
            if !is_trusted(sid_text(whom.cast())?) {
                return Ok(Some(OPEN));
            }
        }
    }
    Ok(None)
}

/// Memory that Windows allocated for its caller to free.
struct Allocated(*mut c_void);

impl Drop for Allocated {
    fn drop(&mut self) {
        // SAFETY: it is null or came from `LocalAlloc`, and is freed once.
        unsafe { LocalFree(self.0) };
    }
}

/// Full access for this user and the system, and none inherited. `inheritance` says what passes it on.
fn private_descriptor(inheritance: &str) -> io::Result<Allocated> {
    let user = this_user()?;
    let text = format!("D:P(A;{inheritance};FA;;;{user})(A;{inheritance};FA;;;SY)\0");
    let (text, mut descriptor): (Vec<_>, _) =
        (text.encode_utf16().collect(), Allocated(null_mut()));
    // SAFETY: the text ends in a zero.
    let converted = unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            text.as_ptr(),
            SDDL_REVISION_1,
            &mut descriptor.0,
            null_mut(),
        )
    };
    check(converted != 0).map(|()| descriptor)
}

fn attributes(descriptor: &Allocated) -> SECURITY_ATTRIBUTES {
    SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.0,
        bInheritHandle: 0,
    }
}

/// The security identifier of this process's user, such as `S-1-5-21-…`.
fn this_user() -> io::Result<String> {
    // Room for a `TOKEN_USER` and the longest identifier, aligned for both.
    let (mut token, mut user, mut length) = (null_mut(), [0_u64; 16], 0);
    // SAFETY: the token is open until it is dropped, and the buffer is as long as the call is told.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token) != 0)?;
        let _open = OwnedHandle::from_raw_handle(token);
        let (room, buffer) = (size_of_val(&user) as u32, user.as_mut_ptr());
        check(GetTokenInformation(token, TokenUser, buffer.cast(), room, &mut length) != 0)?;
        sid_text((*buffer.cast::<TOKEN_USER>()).User.Sid)
    }
}

/// # Safety
///
/// It must point to a whole security identifier.
unsafe fn sid_text(sid: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: Windows gives text that ends in a zero, which is read before it is freed.
    unsafe {
        check(ConvertSidToStringSidW(sid, &mut text) != 0)?;
        let _text = Allocated(text.cast());
        let units = (0..).map(|at| *text.add(at)).take_while(|unit| *unit != 0);
        Ok(String::from_utf16_lossy(&units.collect::<Vec<_>>()))
    }
}

/// Windows takes a path of over 260 characters only in its real form, which its folder can give.
fn wide_path(path: &Path) -> io::Result<Vec<u16>> {
    let path = std::path::absolute(path)?;
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let wide: Vec<_> = in_real_folder().unwrap_or(path).as_os_str().encode_wide().collect();
    if wide.contains(&0) {
        return Err(io::ErrorKind::InvalidFilename.into());
    }
    Ok([wide, vec![0]].concat())
}

fn check(succeeded: bool) -> io::Result<()> {
    if succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}
