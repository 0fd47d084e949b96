//! Downloads a model's files into the cache that all of Hugging Face's clients share.

use std::fs;
use std::path::PathBuf;

use hf_hub::api::Progress;
use hf_hub::api::sync::{ApiBuilder, ApiError, ApiRepo};
use hf_hub::{Cache, Repo};
use indicatif::ProgressBar;
use tempfile::NamedTempFile;

use crate::Result;

pub struct Hub {
    name: String,
    repository: ApiRepo,
    cache: Cache,
    token: Option<String>,
}

impl Hub {
    /// The model `name` on huggingface.co, or on the mirror that `HF_ENDPOINT` names.
    pub fn from_environment(name: &str) -> Result<Self> {
        let (cache, variable) = (Cache::from_env(), |name| std::env::var(name).ok());
        let token = variable("HF_TOKEN").or_else(|| cache.token());
        Self::new(name, variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()), cache, token)
    }

    pub fn new(name: &str, endpoint: String, cache: Cache, token: Option<String>) -> Result<Self> {
        let client = ApiBuilder::from_cache(cache.clone()).with_endpoint(endpoint).with_token(token.clone());
        Ok(Self { name: name.into(), repository: client.build()?.model(name.into()), cache, token })
    }

    pub fn cached(&self, file: &str) -> Option<PathBuf> {
        self.cache.model(self.name.clone()).get(file)
    }

    /// The path of `file`, which is downloaded if need be, or `None` if the model has no such file.
    pub fn find(&self, file: &str) -> Result<Option<PathBuf>> {
        let found = match self.repository.get(file) {
            Err(ApiError::MissingHeader(_)) => self.download_whole(file),
            found => found,
        };
        let name = &self.name;
        let why = match found {
            Ok(path) => return Ok(Some(path)),
            Err(ApiError::RequestError(error)) if matches!(*error, ureq::Error::Status(404, _)) => {
                return Ok(None);
            }
            Err(ApiError::RequestError(error)) if matches!(*error, ureq::Error::Status(401 | 403, _)) => {
                format!(
                    "`{name}` is no folder, and the hub refuses its {file}. Check the name. If the model is gated, \
                 accept its licence there and set HF_TOKEN"
                )
            }
            Err(error) => format!(
                "cannot download {file} of `{name}`: {error}. Check the connection, or name a folder that has the \
                 model"
            ),
        };
        Err(why.into())
    }

    /// hf-hub learns a file's revision by asking for its first byte, and some mirrors answer that without one.
    fn download_whole(&self, file: &str) -> std::result::Result<PathBuf, ApiError> {
        let request = |method, redirects| {
            let agent = ureq::builder().try_proxy_from_env(true).redirects(redirects).build();
            let request = agent.request(method, &self.repository.url(file));
            match &self.token {
                Some(token) => request.set("Authorization", &format!("Bearer {token}")),
                None => request,
            }
        };
        let head = request("HEAD", 0).call().map_err(Box::new)?;
        let commit = head.header("x-repo-commit").filter(|name| name.bytes().all(|c| c.is_ascii_hexdigit()));
        let commit = commit.ok_or(ApiError::MissingHeader("x-repo-commit"))?;
        let model = self.cache.path().join(Repo::model(self.name.clone()).folder_name());
        let folder = model.join("snapshots").join(commit);
        fs::create_dir_all(&folder)?;

        let response = request("GET", 5).call().map_err(Box::new)?;
        let (mut bar, mut draft) = (ProgressBar::new(0), NamedTempFile::new_in(&folder)?);
        bar.init(response.header("content-length").and_then(|len| len.parse().ok()).unwrap_or(0), file);
        std::io::copy(&mut bar.wrap_read(response.into_reader()), &mut draft)?;
        Progress::finish(&mut bar);
        draft.persist(folder.join(file)).map_err(|failure| failure.error)?;
        self.cache.model(self.name.clone()).create_ref(commit)?;
        Ok(folder.join(file))
    }
}
