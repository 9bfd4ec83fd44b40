//! Both stores keep every promise of the trait.

use delegator_store::{MemoryStore, SledStore, testing::conformance};

#[tokio::test]
async fn the_memory_store_conforms() {
    let storage = MemoryStore::new();
    conformance(async || storage.reopen()).await;
}

#[tokio::test]
async fn the_sled_store_conforms() {
    let folder = tempfile::tempdir().unwrap();
    conformance(async || SledStore::open(&folder).unwrap()).await;
}
