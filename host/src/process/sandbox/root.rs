//! The private root: an empty file system that holds only what the view shows.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};

use super::PRIVATE_TEMP;
use super::view::{Access, DEVICES, View};
use crate::Result;
use crate::error::Context;

const DEVICE_LINKS: &[(&str, &str)] = &[
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];

/// Builds the root on the empty folder `site`, and leaves the host's for good.
pub fn enter(view: &View, site: &Path) -> Result<()> {
    let root = Site(site);
    root.lay_foundation().could_not("mount a private root")?;
    for (place, &access) in &view.places {
        root.add(place, access).could_not(format_args!("mount {}", place.display()))?;
    }
    // Only while the host's /proc is still in sight does the kernel allow a new one.
    let flags = MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    root.mount_new("proc", "/proc", flags, c"").could_not("mount a private /proc")?;
    root.move_in(view).could_not("enter the private root")
}

struct Site<'a>(&'a Path);

impl Site<'_> {
    fn at(&self, path: &Path) -> PathBuf {
        self.0.join(path.strip_prefix("/").unwrap_or(path))
    }

    fn lay_foundation(&self) -> io::Result<()> {
        mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        let plain = MountFlags::NOSUID | MountFlags::NODEV;
        self.mount_new("tmpfs", "/", plain, c"mode=755")?;
        self.mount_new("tmpfs", PRIVATE_TEMP, plain, c"mode=1777")?;
        self.mount_new("tmpfs", "/dev/shm", plain, c"mode=1777")?;
        self.mount_new("devpts", "/dev/pts", MountFlags::NOSUID, c"newinstance,ptmxmode=666")?;
        // On a read-only mount a device still takes writes, but its mode cannot be changed.
        let mut devices = DEVICES.iter().map(Path::new).filter(|device| device.exists());
        devices.try_for_each(|device| self.add(device, Access::Read))?;
        DEVICE_LINKS.iter().try_for_each(|(name, target)| symlink(target, self.at(name.as_ref())))
    }

    fn mount_new(&self, kind: &str, path: impl AsRef<Path>, flags: MountFlags, options: &CStr) -> io::Result<()> {
        let target = self.at(path.as_ref());
        fs::create_dir_all(&target)?;
        Ok(mount::mount(kind, &target, kind, flags, options)?)
    }

    fn add(&self, place: &Path, access: Access) -> io::Result<()> {
        let target = self.at(place);
        match (access, place.is_dir()) {
            (Access::Hidden, true) => return self.mount_new("tmpfs", place, MountFlags::NOSUID, c"mode=755"),
            _ if target.exists() => {}
            (Access::Hidden, false) => return Ok(()),
            (_, true) => fs::create_dir_all(&target)?,
            (_, false) => create_parent(&target).and_then(|()| fs::write(&target, ""))?,
        }
        mount::mount_bind_recursive(if access == Access::Hidden { "/dev/null".as_ref() } else { place }, &target)?;
        if access == Access::Write { Ok(()) } else { make_read_only(&target, libc::AT_RECURSIVE) }
    }

    fn move_in(&self, view: &View) -> io::Result<()> {
        rustix::process::chdir(self.0)?;
        // This stacks the old root on the new one, from where it can be detached.
        rustix::process::pivot_root(".", ".")?;
        mount::unmount(".", UnmountFlags::DETACH)?;
        rustix::process::chdir("/")?;
        for (alias, real) in &view.aliases {
            // It fails where the link came along with its folder.
            create_parent(alias).and_then(|()| symlink(real, alias)).ok();
        }
        make_read_only("/".as_ref(), 0)
    }
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Unlike a remount, this can reach the mounts below, and leaves alone the flags that the host has locked.
#[allow(unsafe_code)]
fn make_read_only(mount: &Path, flags: libc::c_int) -> io::Result<()> {
    let path = CString::new(mount.as_os_str().as_bytes())?;
    let change = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    // SAFETY: the kernel only reads the path and the change, which outlive the call, and is given the change's size.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            flags,
            &raw const change,
            size_of_val(&change),
        )
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
