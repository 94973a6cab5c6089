//! Seccomp: closes the ways out that neither namespaces nor Landlock see.

use std::collections::BTreeMap;

use libc::{AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, c_int, c_long};
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule, sock_filter,
};

use super::{Plan, refusals, rules};
use crate::Result;
use crate::error::Context;
use crate::process::Confinement;

/// A test of one argument: its position, a comparison and a value.
type Test = (u8, SeccompCmpOp, c_int);

/// Each call is refused when all of its tests hold.
type Refusals = Vec<(c_long, Vec<Test>)>;

/// io_uring opens sockets unseen, keyrings hold logins, and a new mount could show what was hidden.
const NEVER: &[c_long] = &[
    libc::SYS_io_uring_setup,
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_mount,
    libc::SYS_fsopen,
];

/// Takes the flags off a socket's type.
const TYPE: SeccompCmpOp = MaskedEq(0xf);

const REFUSE: SeccompAction = SeccompAction::Errno(libc::EPERM as u32);

pub fn restrict(plan: &Plan) -> Result<()> {
    let mut others = refusals(plan);
    if plan.confinement == Confinement::Landlock && !plan.has_host_network() {
        let of_network = if plan.ports.is_empty() { all_of_the_internet() } else { all_but_tcp_connect() };
        // A process can have one listener, and some containers have taken it.
        if refusals::refuse_and_record(&compile_for_listener(of_network.clone())?).is_err() {
            others.extend(of_network);
        }
        // Were ours gone, a listener of the command's own could allow those calls.
        let flag = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        others.push((libc::SYS_seccomp, vec![(1, MaskedEq(flag), flag as c_int)]));
    }
    let program = compile(others, REFUSE).could_not("build the seccomp filter")?;
    seccompiler::apply_filter(&program).could_not("apply the seccomp filter")
}

/// seccompiler has no action that hands a call to a listener, so another stands in for it and is then replaced.
fn compile_for_listener(refusals: Refusals) -> Result<BpfProgram> {
    let mut program = compile(refusals, SeccompAction::Trap).could_not("build the seccomp filter")?;
    for instruction in &mut program {
        if u32::from(instruction.code) == libc::BPF_RET | libc::BPF_K && instruction.k == libc::SECCOMP_RET_TRAP {
            instruction.k = libc::SECCOMP_RET_USER_NOTIF;
        }
    }
    Ok(program)
}

fn refusals(plan: &Plan) -> Refusals {
    let has_root = plan.confinement == Confinement::PrivateRoot;
    let has_own_unix_sockets = has_root && (!plan.has_host_network() || rules::scopes_sockets(plan));
    let mut refusals: Refusals = NEVER.iter().map(|&call| (call, Vec::new())).collect();

    let mut families = vec![AF_INET, AF_INET6];
    if has_root || plan.has_host_network() {
        families.push(AF_NETLINK);
    }
    if has_own_unix_sockets {
        families.push(AF_UNIX);
    } else {
        // Unlike a stream, one of a datagram pair can send to any socket.
        refusals.extend([libc::SOCK_DGRAM, libc::SOCK_RAW].map(|kind| (libc::SYS_socketpair, vec![(1, TYPE, kind)])));
    }
    refusals.push((libc::SYS_socket, families.into_iter().map(|family| (0, Ne, family)).collect()));
    refusals
}

fn all_of_the_internet() -> Refusals {
    [AF_INET, AF_INET6].map(|family| (libc::SYS_socket, vec![(0, Eq, family)])).into()
}

/// Landlock's port rules see only `bind` and `connect`, and only on TCP.
fn all_but_tcp_connect() -> Refusals {
    let other_types = (0..=0xf).filter(|&kind| kind != libc::SOCK_STREAM).map(|kind| vec![(1, TYPE, kind)]);
    let other_protocols = vec![(2, Ne, 0), (2, Ne, libc::IPPROTO_TCP)];
    let sockets = other_types.chain([other_protocols]).map(|tests| (libc::SYS_socket, tests));
    let fast_open = [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)]
        .map(|(call, flags)| (call, vec![(flags, MaskedEq(libc::MSG_FASTOPEN as u64), libc::MSG_FASTOPEN)]));
    sockets.chain(fast_open).chain([(libc::SYS_listen, Vec::new())]).collect()
}

fn compile(refusals: Refusals, action: SeccompAction) -> Result<BpfProgram, seccompiler::BackendError> {
    let mut calls = BTreeMap::<_, Vec<_>>::new();
    for (call, tests) in refusals {
        let condition =
            |(at, test, value): Test| SeccompCondition::new(at, SeccompCmpArgLen::Dword, test, value as u64);
        let conditions = tests.into_iter().map(condition).collect::<Result<Vec<_>, _>>()?;
        // A call with no rule always matches.
        calls
            .entry(call)
            .or_default()
            .extend((!conditions.is_empty()).then(|| SeccompRule::new(conditions)).transpose()?);
    }
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, action, std::env::consts::ARCH.try_into()?)?;
    Ok(refuse_x32().into_iter().chain(BpfProgram::try_from(filter)?).collect())
}

/// x86-64 can offer every call again under a second number, which seccompiler does not know.
fn refuse_x32() -> [sock_filter; 3] {
    const X32_BIT: u32 = 0x4000_0000;
    let instruction = |code: u32, k, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, X32_BIT, 1),
        instruction(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
    ]
}
