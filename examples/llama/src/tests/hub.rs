//! Downloads from a small server that stands in for the hub.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use hf_hub::Cache;
use tempfile::TempDir;

use crate::Result;
use crate::hub::Hub;

const CONTENT: &str = "0123456789";

/// A file's name chooses how it is served.
fn answer(mut stream: TcpStream) -> std::io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(|line| line.ok());
    let request = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n").to_lowercase();
    let (revision, range) = ("etag: \"e1\"\r\nx-repo-commit: c0ffee\r\n", "content-range: bytes 0-0/10\r\n");
    let (status, headers, body) = match request.contains("range: bytes=0-0") {
        _ if request.contains("/absent ") => (404, String::new(), ""),
        _ if request.contains("/gated ") => (403, String::new(), ""),
        true if request.contains("/plain ") => (206, format!("{revision}{range}"), &CONTENT[..1]),
        true => (206, range.into(), &CONTENT[..1]),
        false => (200, revision.into(), CONTENT),
    };
    let len = body.len() + usize::from(status == 200 && request.contains("/cut "));
    let body = if request.starts_with("head") { "" } else { body };
    write!(stream, "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {len}\r\n{headers}\r\n{body}")
}

#[test]
fn only_whole_files_reach_the_cache() -> Result<()> {
    let (server, folder) = (TcpListener::bind("127.0.0.1:0")?, TempDir::new()?);
    let endpoint = format!("http://{}", server.local_addr()?);
    std::thread::spawn(move || server.incoming().flatten().for_each(|stream| drop(answer(stream))));
    let hub = Hub::new("owner/model", endpoint, Cache::new(folder.path().join("hub")), None)?;

    for file in ["plain", "mirrored"] {
        let path = hub.find(file)?;
        assert_eq!(path, hub.cached(file));
        assert_eq!(std::fs::read_to_string(path.unwrap())?, CONTENT);
    }
    assert_eq!(hub.find("absent")?, None);
    for (file, message) in [("gated", "set HF_TOKEN"), ("cut", "cannot download cut of `owner/model`")] {
        let error = hub.find(file).unwrap_err().to_string();
        assert!(error.contains(message) && hub.cached(file).is_none(), "{error}");
    }
    Ok(())
}
