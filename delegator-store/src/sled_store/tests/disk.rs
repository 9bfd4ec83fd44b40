//! A disk under the journal that knows which writes have been synced, and can fail.

use std::{io, sync::Arc};

use super::*;

const SECTOR_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct DiskState {
    /// The journal as of its last sync.
    durable: Vec<u8>,
    /// The number of calls that succeed before every later one fails.
    pub(super) calls_left: Option<u64>,
    /// The length past which it is full.
    pub(super) capacity: Option<u64>,
}

#[derive(Clone)]
pub(super) struct Disk {
    folder: PathBuf,
    state: Arc<Mutex<DiskState>>,
}

impl Disk {
    pub(super) fn under(folder: &Path) -> Self {
        let state = DiskState { durable: journal::MAGIC.to_vec(), ..DiskState::default() };
        Self { folder: folder.to_owned(), state: Arc::new(state.into()) }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, DiskState> {
        self.state.lock().unwrap()
    }

    pub(super) fn open(&self) -> Result<SledStore> {
        let medium = |file| Box::new(Handle { file, disk: self.clone() }) as Box<dyn Medium>;
        SledStore::open_on(&self.folder, medium, &mut |_| {})
    }

    /// Keeps what was synced, and of the other sectors none, all, or some in any order.
    pub(super) fn cut_power(&self, rng: &mut TestRng) {
        let path = self.folder.join(journal::FILE);
        let mut cached = fs::read(&path).unwrap();
        let image = &mut self.state().durable;
        let survival = [0.0, 0.0, 0.5, 0.9, 1.0][rng.random_range(0..5)];
        if rng.random_bool(survival) {
            image.resize(cached.len(), 0);
        }
        if cached.len() < image.len() {
            cached.extend(&image[cached.len()..]);
        }
        for (old, new) in image.chunks_mut(SECTOR_BYTES).zip(cached.chunks(SECTOR_BYTES)) {
            if rng.random_bool(survival) {
                old.copy_from_slice(&new[..old.len()]);
            }
        }
        fs::write(path, image).unwrap();
        reboot(&self.folder);
    }

    fn call(&self) -> io::Result<()> {
        match &mut self.state().calls_left {
            Some(0) => return Err(io::Error::other("the disk is gone")),
            Some(calls) => *calls -= 1,
            None => {}
        }
        Ok(())
    }
}

struct Handle {
    file: File,
    disk: Disk,
}

impl Medium for Handle {
    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.disk.call()?;
        let room = self.disk.state().capacity.unwrap_or(u64::MAX).saturating_sub(offset);
        self.file.write_at(&bytes[..room.min(bytes.len() as u64) as usize], offset)?;
        if room < bytes.len() as u64 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.disk.call()?;
        self.file.truncate(length)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.disk.call()?;
        self.disk.state().durable = fs::read(self.disk.folder.join(journal::FILE))?;
        Ok(())
    }
}
