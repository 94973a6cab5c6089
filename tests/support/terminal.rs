//! A pseudo-terminal.

use std::fs::File;
use std::os::fd::FromRawFd;
use std::ptr::null_mut;

use rustix::io::{FdFlags, fcntl_setfd};

/// The end that shows what is written, and the device that a program writes to.
#[expect(unsafe_code)]
pub(super) fn open() -> (File, File) {
    let (mut screen, mut device) = (0, 0);
    let mut size = libc::winsize { ws_row: 50, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: each pointer is valid or null, and on success both descriptors are new and ours.
    let ends = unsafe {
        assert_eq!(libc::openpty(&raw mut screen, &raw mut device, null_mut(), null_mut(), &raw mut size), 0);
        (File::from_raw_fd(screen), File::from_raw_fd(device))
    };
    fcntl_setfd(&ends.0, FdFlags::CLOEXEC).and_then(|()| fcntl_setfd(&ends.1, FdFlags::CLOEXEC)).unwrap();
    ends
}
