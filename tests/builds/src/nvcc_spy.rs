//! Stands in front of the real nvcc, to log its compiles and to plant faults.
//!
//! It works as a compiler wrapper, and as `nvcc` itself.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `SPY_LOG` | The file that gets a line when a compile starts, and one when it ends. |
//! | `SPY_NVCC` | The real nvcc, unless the first argument names it. |
//! | `SPY_RELEASE` | The release that `--version` names. `--help` then also offers sm_130. |
//! | `SPY_FAULT` | `WORD:FILE` spoils the compile of that file: `kill`, `cicc`, `silence`, `listing`, `layout` or `cut`. |

use std::env::var;
use std::ffi::OsString;
use std::fs;
use std::io::{Result, Write};
use std::path::Path;
use std::process::{Command, ExitCode};

fn main() -> Result<ExitCode> {
    let mut arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let nvcc = match arguments.first() {
        Some(first) if Path::new(first).ends_with("nvcc") => arguments.remove(0),
        _ => var("SPY_NVCC").expect("the test sets it").into(),
    };
    let has = |word: &str| arguments.iter().any(|given| given.to_string_lossy().ends_with(word));
    if let (Ok(release), true) = (var("SPY_RELEASE"), has("--version") || has("--help")) {
        println!("release {release}, with 'sm_80' and 'sm_130'");
        return Ok(ExitCode::SUCCESS);
    }
    let fault = var("SPY_FAULT").unwrap_or_default();
    let fault = fault.split_once(':').filter(|(_, file)| has(file)).map_or("", |(fault, _)| fault);
    match fault {
        "kill" => drop(Command::new("kill").args(["-KILL", &std::process::id().to_string()]).status()?),
        "cicc" => {
            eprintln!("nvcc error   : 'cicc' died due to signal 9 (Kill signal)");
            return Ok(ExitCode::from(9));
        }
        "silence" => return Ok(ExitCode::SUCCESS),
        _ => {}
    }

    let log = |line: &str| match var("SPY_LOG") {
        Ok(path) if has("--fatbin") => {
            fs::File::options().append(true).create(true).open(path)?.write_all(line.as_bytes())
        }
        _ => Ok(()),
    };
    log("start\n")?;
    let known = |word: &OsString| word.to_str().map_or(word.clone(), |w| w.replace("_130", "_120").into());
    let status = Command::new(nvcc).args(arguments.iter().map(known)).status()?;
    log("end\n")?;

    let folder = arguments.iter().skip_while(|word| *word != "--keep-dir").nth(1);
    for path in folder.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|item| item.path()) {
        let replace = |from, to| fs::write(&path, fs::read_to_string(&path)?.replace(from, to));
        match (fault, path.extension().unwrap_or_default().to_str()) {
            ("listing", Some("gpu")) => replace("__global__", "__kernel__")?,
            ("cut", Some("gpu")) => fs::write(&path, "")?,
            ("layout", Some("gpu")) => replace("int ", "short ")?,
            (_, Some("ptx")) if has("compute_130") => replace("sm_120", "sm_130")?,
            _ => {}
        }
    }
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
