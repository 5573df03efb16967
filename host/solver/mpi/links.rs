//! The ways by which a halo gets from one rank's device to its neighbour's.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use ::mpi::datatype::{DynBuffer, DynBufferMut};
use ::mpi::topology::SimpleCommunicator;
use ::mpi::traits::{Communicator, Destination, Equivalence, Source};
use bytemuck::Pod;
use libloading::os::unix::Library;
use tempfile::NamedTempFile;

use super::collectives::MAX_MESSAGE_BYTES;
use crate::device::{Device, Event};
use crate::memory::{Buffer, Pinned, View, ViewMut};
use crate::types::{Error, Result};

const VARIABLE: &str = "GRIDSTRIDE_HALOS";
/// Files here are memory, which only the ranks of one machine can find.
const SHARED_FOLDER: &str = "/dev/shm";
const NAME_BYTES: usize = 32;

/// What a rank tries, in this order, before it sends a halo from the host's memory.
#[derive(Clone, Copy)]
pub(super) struct Ways {
    shares_memory: bool,
    gives_device_pointers: bool,
}

impl Ways {
    /// Collective.
    pub fn choose(world: &SimpleCommunicator, device: &Device) -> Result<Self> {
        let ranks_on_node = world.split_shared(0).size() as usize;
        let [shares_memory, gives_device_pointers] =
            match &*std::env::var_os(VARIABLE).unwrap_or_default().to_string_lossy().trim().to_lowercase() {
                // To copy within a GPU, ranks that share it must take turns on it, which is slower than by way of the
                // host.
                "" if device.is_gpu() && *TAKES_DEVICE_POINTERS => [ranks_on_node > Device::gpu_count()?, true],
                "" | "shared" => [true, false],
                "device" => [false, true],
                "host" => [false, false],
                other => {
                    return Err(Error::InvalidInput(format!(
                        "{VARIABLE} is `{other}`; it can be `device`, `shared` or `host`"
                    )));
                }
            };
        Ok(Self { shares_memory, gives_device_pointers })
    }
}

// SAFETY: these are the symbols' types in Open MPI and in MPICH.
static TAKES_DEVICE_POINTERS: LazyLock<bool> = LazyLock::new(|| unsafe {
    let program = Library::this();
    let says_so =
        program.get::<unsafe extern "C" fn() -> i32>("MPIX_Query_cuda_support").is_ok_and(|query| query() == 1);
    // Open MPI 4 tells how it was built, even if that part is switched off.
    says_so && !program.get::<*const bool>("opal_cuda_support").is_ok_and(|is_on| !**is_on)
});

/// A rank on one side of this one.
#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub rank: i32,
    pub is_upper: bool,
    /// It is for the field one step earlier.
    pub is_earlier: bool,
}

pub(super) struct Link<T> {
    pub neighbour: Neighbour,
    route: Route<T>,
}

/// Each has what goes out, and then what comes in.
#[allow(clippy::large_enum_variant, reason = "a rank has at most four")]
enum Route<T> {
    /// MPI is given device memory, once the event has passed. Some libraries do not know a pool's.
    Device([Buffer<T>; 2], Option<Event>),
    /// Both ranks map the same memory, and a message only says that it is ready. This exchange's pair comes first. A
    /// rank writes the other next, which its neighbour had read before it sent its last message.
    Shared([[Pinned<T>; 2]; 2]),
    Host([Pinned<T>; 2]),
}

/// The addresses of so many bytes to send to a neighbour, and to receive from it.
type Message = (Neighbour, [usize; 2], usize);

impl<T: Pod> Link<T> {
    /// Collective among the neighbours, also where it fails.
    pub fn to_all(
        world: &SimpleCommunicator,
        device: &Device,
        ways: Ways,
        neighbours: &[Neighbour],
        len: usize,
    ) -> Result<Vec<Self>> {
        let offer = |_| (ways.shares_memory && len > 0).then(|| shared_files(len * size_of::<T>()).ok()).flatten();
        let offers: Vec<_> = neighbours.iter().map(offer).collect();
        let names = offers
            .iter()
            .map(|offer| offer.as_ref().map_or([[0; NAME_BYTES]; 2], |files| files.each_ref().map(name_of)));
        let names = swap(world, neighbours, names.collect());
        let share = |(offer, names): (&Option<[NamedTempFile; 2]>, &[[u8; NAME_BYTES]; 2])| {
            let pair = |nth: usize| {
                let path = Path::new(SHARED_FOLDER).join(str::from_utf8(&names[nth]).ok()?);
                let theirs = File::options().read(true).write(true).open(path).ok()?;
                Some([device.pinned_file(offer.as_ref()?[nth].as_file(), len)?, device.pinned_file(&theirs, len)?])
            };
            Some([pair(0)?, pair(1)?])
        };
        let shared: Vec<_> = offers.iter().zip(&names).map(share).collect();
        let agreed = swap(world, neighbours, shared.iter().map(|pairs| u8::from(pairs.is_some())).collect());
        let link = |((&neighbour, shared), agreed): ((&Neighbour, Option<_>), u8)| {
            let route = match shared.filter(|_| agreed == 1) {
                Some(pairs) => Route::Shared(pairs),
                None if ways.gives_device_pointers => {
                    Route::Device([device.unpooled(len)?, device.unpooled(len)?], None)
                }
                None => Route::Host([device.pinned(len)?, device.pinned(len)?]),
            };
            Ok(Self { neighbour, route })
        };
        neighbours.iter().zip(shared).zip(agreed).map(link).collect()
    }

    /// Queues the copy of what is to be sent.
    pub fn fetch(&mut self, device: &Device, edge: View<'_, T>) -> Result<()> {
        match &mut self.route {
            Route::Device([outgoing, _], copied) => {
                device.copy(edge, outgoing)?;
                device.event().map(|event| *copied = Some(event))
            }
            Route::Shared([[outgoing, _], _]) | Route::Host([outgoing, _]) => device.download_async(edge, outgoing),
        }
    }

    /// Waits for the device's copies.
    fn wait(&self) -> Result<()> {
        let all = |arrays: &[Pinned<T>]| arrays.iter().try_for_each(Pinned::wait);
        match &self.route {
            Route::Device(_, copied) => copied.iter().try_for_each(Event::wait),
            Route::Shared(pairs) => all(pairs.as_flattened()),
            Route::Host(pair) => all(pair),
        }
    }

    fn message(&self) -> Message {
        let (addresses, bytes) = match &self.route {
            Route::Device(pair, _) => {
                (pair.each_ref().map(|array| View::from(array).address()), pair[0].len() * size_of::<T>())
            }
            Route::Shared([pair, _]) => (pair.each_ref().map(|array| array.elements().addr()), 0),
            Route::Host(pair) => {
                (pair.each_ref().map(|array| array.elements().addr()), pair[0].elements().len() * size_of::<T>())
            }
        };
        (self.neighbour, addresses, bytes)
    }

    /// Trades what has been fetched. It sends and receives even if the device has failed.
    pub fn trade_all(world: &SimpleCommunicator, links: &mut [Self]) -> Result<()> {
        let outcome = links.iter().map(Self::wait).fold(Ok(()), Result::and);
        // SAFETY: the copies have been waited for, or else the device is lost and makes none.
        unsafe { trade(world, links.iter().map(Self::message)) };
        for link in links {
            if let Route::Shared(pairs) = &mut link.route {
                pairs.reverse();
            }
        }
        outcome
    }

    /// Queues the copy of what has come.
    pub fn deliver(&mut self, device: &Device, halo: ViewMut<'_, T>) -> Result<()> {
        match &mut self.route {
            Route::Device([_, incoming], _) => device.copy(&*incoming, halo),
            Route::Shared([_, [_, incoming]]) | Route::Host([_, incoming]) => device.upload_async(incoming, halo),
        }
    }
}

/// They are written now, since to touch a page for which there is no room would end the process.
fn shared_files(bytes: usize) -> io::Result<[NamedTempFile; 2]> {
    const PREFIX: &str = "gridstride-";
    let file = || -> io::Result<_> {
        let mut file =
            tempfile::Builder::new().prefix(PREFIX).rand_bytes(NAME_BYTES - PREFIX.len()).tempfile_in(SHARED_FOLDER)?;
        io::copy(&mut io::repeat(0).take(bytes as u64), &mut file).map(|_| file)
    };
    Ok([file()?, file()?])
}

fn name_of(file: &NamedTempFile) -> [u8; NAME_BYTES] {
    *file.path().as_os_str().as_encoded_bytes().last_chunk().expect("its name has that length")
}

/// Gives each neighbour a value, and returns theirs.
fn swap<V: Pod>(world: &SimpleCommunicator, neighbours: &[Neighbour], own: Vec<V>) -> Vec<V> {
    let mut theirs = own.clone();
    let addresses =
        own.iter().zip(&mut theirs).map(|(own, theirs)| [&raw const *own as usize, &raw mut *theirs as usize]);
    // SAFETY: they are those of two values.
    unsafe {
        trade(world, neighbours.iter().zip(addresses).map(|(&neighbour, pair)| (neighbour, pair, size_of::<V>())))
    };
    theirs
}

/// # Safety
/// MPI must be able to use those bytes, and nothing else may meanwhile.
unsafe fn trade(world: &SimpleCommunicator, messages: impl Iterator<Item = Message>) {
    let mut parts = Vec::new();
    for (Neighbour { rank, is_upper, is_earlier }, [outgoing, incoming], bytes) in messages {
        for first in (0..bytes.max(1)).step_by(MAX_MESSAGE_BYTES) {
            let (count, byte) = ((bytes - first).min(MAX_MESSAGE_BYTES) as i32, u8::equivalent_datatype());
            // SAFETY: the caller's condition.
            let buffers = unsafe {
                (
                    DynBuffer::from_raw((outgoing + first) as *const u8, count, byte),
                    DynBufferMut::from_raw((incoming + first) as *mut u8, count, byte),
                )
            };
            // The tag has the direction of travel, since a ring of two has one rank on both sides.
            parts.push((world.process_at_rank(rank), i32::from(is_upper) + 2 * i32::from(is_earlier), buffers));
        }
    }
    ::mpi::request::scope(|scope| {
        let requests = parts.iter_mut().map(|(peer, tag, (outgoing, incoming))| {
            (
                peer.immediate_receive_into_with_tag(scope, incoming, *tag ^ 1),
                peer.immediate_send_with_tag(scope, &*outgoing, *tag),
            )
        });
        for (receiving, sending) in requests.collect::<Vec<_>>() {
            receiving.wait();
            sending.wait();
        }
    });
}
