//! Runs jobs side by side, with as many at once as Cargo allows.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, mpsc};

use jobserver::{Acquired, Client};

/// Applies `work` to every item, and returns the results in order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_under(client(), items, work)
}

fn map_under<T: Sync, R: Send>(client: Option<Client>, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::with_capacity(items.len())));
    let drain = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            let result = work(item);
            results.lock().expect("nothing panics under it").push((index, result));
        }
    };

    // This process owns one token. Each further one that arrives starts another worker.
    let (sender, tokens) = mpsc::channel::<Option<Acquired>>();
    let finished = sender.clone();
    let helper = client
        .filter(|_| items.len() > 1)
        .and_then(|client| client.into_helper_thread(move |token| drop(sender.send(token.ok()))).ok());
    std::thread::scope(|scope| {
        if let Some(helper) = &helper {
            // Asking for one token at a time keeps the tokens of finished workers from coming back here.
            helper.request_token();
            scope.spawn(|| {
                let is_wanted = |_: &Acquired| next.load(Ordering::Relaxed) < items.len();
                for token in tokens.into_iter().map_while(|token| token.filter(is_wanted)) {
                    scope.spawn(|| (drain(), drop(token)));
                    helper.request_token();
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

static CLIENT: OnceLock<Option<Client>> = OnceLock::new();

/// Sets the number of jobs, in a program that Cargo gives no jobserver.
pub fn use_jobs(jobs: std::num::NonZeroUsize) {
    CLIENT.get_or_init(|| Client::new(jobs.get().min(1024) - 1).ok());
}

fn client() -> Option<Client> {
    // SAFETY: Cargo passes its jobserver's descriptors open to a build script. The crate checks that they are
    // pipes, and duplicates them rather than taking them over.
    CLIENT.get_or_init(|| unsafe { Client::from_env_ext(true) }.client.ok()).clone()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::time::{Duration, Instant};

    use super::*;

    #[test]
    fn many_jobs_run_on_one_thread_for_each_token_and_give_the_tokens_back() {
        let (client, items) = (Client::new(2).unwrap(), Vec::from_iter(0..2000));
        let (threads, start) = (Mutex::new(HashSet::new()), Instant::now());
        let results = map_under(Some(client.clone()), &items, |item| {
            threads.lock().unwrap().insert(std::thread::current().id());
            while threads.lock().unwrap().len() < 3 && start.elapsed() < Duration::from_secs(20) {
                std::thread::sleep(Duration::from_millis(1));
            }
            *item
        });
        assert_eq!(results, items);
        assert_eq!((threads.into_inner().unwrap().len(), client.available().unwrap()), (3, 2));
    }

    #[test]
    fn without_a_jobserver_jobs_run_on_the_calling_thread() {
        let here = std::thread::current().id();
        assert_eq!(map_under(None, &[(); 3], |()| std::thread::current().id()), [here; 3]);
    }
}
