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
pub struct OfflineSwitch {
    pub variable: &'static str,
    pub value: &'static str,
    /// The errors of tools that this switch has stopped.
    pub errors: &'static [&'static str],
}

pub const OFFLINE: &[OfflineSwitch] = &[
    OfflineSwitch {
        variable: "CARGO_NET_OFFLINE",
        value: "true",
        errors: &[
            "attempting to make an HTTP request, but --offline was specified",
            "you're using offline mode (--offline)",
        ],
    },
    OfflineSwitch {
        variable: "npm_config_offline",
        value: "true",
        errors: &[
            "cache mode is 'only-if-cached' but no cached response is available",
            "ERR_PNPM_NO_OFFLINE_",
            "Can't make a request in offline mode",
        ],
    },
    OfflineSwitch {
        variable: "UV_OFFLINE",
        value: "1",
        errors: &["Network connectivity is disabled, but", "unavailable because the network was disabled"],
    },
    OfflineSwitch { variable: "PIP_NO_INDEX", value: "1", errors: &[] },
    OfflineSwitch { variable: "GOPROXY", value: "off", errors: &["module lookup disabled by GOPROXY=off"] },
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

/// Passed with the host's network. For downloads alone, they name our own proxy.
pub const PROXY_URLS: &[&str] = &[
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "YARN_HTTP_PROXY",
    "YARN_HTTPS_PROXY",
];

pub const NO_PROXY: &[&str] = &["no_proxy", "NO_PROXY"];

/// Makes tools use a proxy that they would otherwise ignore.
#[cfg(target_os = "linux")]
pub const PROXY_SWITCHES: &[(&str, &str)] = &[("NODE_USE_ENV_PROXY", "1")];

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
pub const TOOLCHAIN_MARKS: &[&str] = &[CONDA_MARK, "pkg/tool", "lib/jrt-fs.jar"];

#[cfg(target_os = "linux")]
pub const CONDA_MARK: &str = "conda-meta";

/// Where a conda environment keeps saved variables, activation scripts, and channel addresses with their tokens.
#[cfg(target_os = "linux")]
pub const CONDA_PRIVATE: &[&str] = &[
    CONDA_MARK,
    "etc/conda",
    ".condarc",
    "condarc",
    "condarc.d",
    ".mambarc",
    "pkgs/urls",
    "pkgs/urls.txt",
    "pkgs/cache",
];
