//! All that the runner knows of particular tools: data, with no logic that depends on it.

/// Passed through from our environment.
pub const PASSED: &[&str] = &["LANG", "LC_ALL", "TZ", "CC", "CXX", "JAVA_HOME", "PYENV_VERSION"];

/// Keeps tools quiet, and stops them from installing a toolchain of their own.
pub const ALWAYS: &[(&str, &str)] = &[
    ("CI", "true"),
    ("NO_COLOR", "1"),
    ("RUSTUP_AUTO_INSTALL", "0"),
    ("GOTOOLCHAIN", "local"),
    ("UV_PYTHON_DOWNLOADS", "never"),
];

/// With no network, a tool should say so at once and not retry.
pub const OFFLINE: &[(&str, &str)] = &[
    ("CARGO_NET_OFFLINE", "true"),
    ("npm_config_offline", "true"),
    ("UV_OFFLINE", "1"),
    ("PIP_NO_INDEX", "1"),
    ("GOPROXY", "off"),
];

/// Passed with the network. They name files and folders, which become readable.
pub const CERTIFICATES: &[&str] = &[
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
];

/// Passed with the network.
pub const PROXIES: &[&str] =
    &["http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];

/// A folder that a tool looks for under HOME, and so has to be told of.
pub struct ToolHome {
    pub variable: &'static str,
    /// Under the user's real home, if the variable is unset.
    pub default: &'static str,
    /// The part of it that becomes readable; empty for all.
    pub readable: &'static str,
}

pub const TOOL_HOMES: &[ToolHome] = &[
    ToolHome { variable: "RUSTUP_HOME", default: ".rustup", readable: "" },
    ToolHome { variable: "PYTHONUSERBASE", default: ".local", readable: "lib" },
];

/// What a folder of programs needs from beside it. Its parent as a whole would give away credentials.
#[cfg(target_os = "linux")]
pub const SIBLINGS: &[&str] = &[
    "bin",
    "lib",
    "lib64",
    "libexec",
    "include",
    "shims",
    "versions",
    "version",
    "plugins",
    "pyenv.d",
    "pyvenv.cfg",
    "package.json",
];

/// A parent that holds one of these is a toolchain and nothing else, and is needed whole.
#[cfg(target_os = "linux")]
pub const TOOLCHAIN_MARKS: &[&str] = &["conda-meta", "pkg/tool", "lib/jrt-fs.jar"];
