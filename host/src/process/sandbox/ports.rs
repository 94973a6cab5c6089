//! The loopback of a private network, and the ports of the host's that appear on it.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::{io, thread};

use rustix::net::{AddressFamily, SocketFlags, SocketType};

const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

pub struct Listeners(Vec<(u16, TcpListener)>);

impl Listeners {
    /// Call it inside the new network.
    pub fn open(ports: &[u16]) -> io::Result<Self> {
        raise_loopback()?;
        let mut listeners = Vec::new();
        for &port in BTreeSet::from_iter(ports) {
            listeners.push((port, TcpListener::bind((Ipv4Addr::LOCALHOST, port))?));
            // A kernel may have no IPv6.
            listeners.extend(TcpListener::bind((Ipv6Addr::LOCALHOST, port)).map(|listener| (port, listener)));
        }
        Ok(Self(listeners))
    }

    /// Call it on the host's network. It goes on until the process exits.
    pub fn forward(self) {
        for (port, listener) in self.0 {
            let service = LOOPBACK.map(|address| SocketAddr::new(address, port));
            accept_all(listener, move |inside| TcpStream::connect(&service[..]).map(|outside| join(&inside, &outside)));
        }
    }
}

/// Serves each client on a thread of its own, until the process exits.
pub fn accept_all(listener: TcpListener, serve: impl Fn(TcpStream) -> io::Result<()> + Clone + Send + 'static) {
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let serve = serve.clone();
            // With no thread to be had, the client is hung up on.
            thread::Builder::new().spawn(move || serve(client)).ok();
        }
    });
}

/// Passes bytes both ways, until both sides are done.
pub fn join(inside: &TcpStream, outside: &TcpStream) {
    let pass = |mut from: &TcpStream, mut to: &TcpStream| {
        to.set_nodelay(true).and_then(|()| io::copy(&mut from, &mut to)).ok();
        to.shutdown(Shutdown::Write).ok();
    };
    thread::scope(|scope| {
        scope.spawn(|| pass(inside, outside));
        pass(outside, inside);
    });
}

#[allow(unsafe_code)]
fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket_with(AddressFamily::INET, SocketType::DGRAM, SocketFlags::CLOEXEC, None)?;
    // SAFETY: an `ifreq` is plain data, valid when zeroed, and is what this request reads; it outlives the call.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
        request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
