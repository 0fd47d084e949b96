//! Runs jobs side by side, with as many at once as Cargo allows.

use std::sync::{Mutex, OnceLock, mpsc};

use jobserver::{Acquired, Client};

/// Applies `work` to every item, and returns the results in order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = Mutex::new(items.iter().enumerate());
    let results = Mutex::new(Vec::new());
    let drain = || {
        while let Some((index, item)) = { next.lock().expect("nothing panics under it").next() } {
            let result = work(item);
            results.lock().expect("nothing panics under it").push((index, result));
        }
    };

    // This process owns one token. Each further one that arrives starts another worker.
    let (sender, tokens) = mpsc::channel::<Option<Acquired>>();
    let finished = sender.clone();
    let helper = client()
        .filter(|_| items.len() > 1)
        .and_then(|client| client.into_helper_thread(move |token| drop(sender.send(token.ok()))).ok());
    std::thread::scope(|scope| {
        if let Some(helper) = &helper {
            (1..items.len()).for_each(|_| helper.request_token());
            scope.spawn(|| {
                for token in tokens.into_iter().map_while(|token| token) {
                    scope.spawn(|| (drain(), drop(token)));
                }
            });
        }
        let _stop = SendNoneOnDrop(finished);
        drain();
    });

    let mut results = results.into_inner().expect("nothing panics under it");
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Ends the wait for tokens, also when a job panics.
struct SendNoneOnDrop(mpsc::Sender<Option<Acquired>>);

impl Drop for SendNoneOnDrop {
    fn drop(&mut self) {
        let _ = self.0.send(None);
    }
}

fn client() -> Option<Client> {
    static CLIENT: OnceLock<Option<Client>> = OnceLock::new();
    // SAFETY: Cargo passes its jobserver's descriptors open to a build script. The crate checks that they are
    // pipes, and duplicates them rather than taking them over.
    CLIENT.get_or_init(|| unsafe { Client::from_env_ext(true) }.client.ok()).clone()
}
