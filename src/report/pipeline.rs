//! Sums frames up on one thread while another derives them. On a long recording the two take about as long.

use std::sync::mpsc::{channel, sync_channel};

use anyhow::Result;

/// A frame of a large machine has hundreds of kilobytes, so few are under way at a time.
const BATCH: usize = 16;
const WAITING_BATCHES: usize = 4;

/// Runs `produce` here, and gives each item that it sends to `consume` on another thread, in order.
pub fn pipeline<T: Send>(
    produce: impl FnOnce(&mut dyn FnMut(T)) -> Result<()>,
    mut consume: impl FnMut(&T) + Send,
) -> Result<()> {
    let (to_consumer, batches) = sync_channel::<Vec<T>>(WAITING_BATCHES);
    // Batches come back, as memory is quicker to free on the thread that allocated it.
    let (to_producer, used) = channel();
    std::thread::scope(move |scope| {
        std::thread::Builder::new().name("summary".into()).spawn_scoped(scope, move || {
            for batch in batches {
                batch.iter().for_each(&mut consume);
                let _ = to_producer.send(batch);
            }
        })?;
        let (mut batch, mut spent) = (Vec::with_capacity(BATCH), Vec::new());
        // A send fails only if the consumer has panicked, and the scope passes that on.
        let outcome = produce(&mut |item| {
            batch.push(item);
            if batch.len() == BATCH {
                let _ = to_consumer.send(std::mem::replace(&mut batch, Vec::with_capacity(BATCH)));
            }
            if spent.is_empty() {
                spent = used.try_recv().unwrap_or_default();
            }
            // One at a time, so that the next item gets the same blocks from the allocator's small cache.
            spent.pop();
        });
        let _ = to_consumer.send(batch);
        drop(to_consumer);
        outcome
    })
}
