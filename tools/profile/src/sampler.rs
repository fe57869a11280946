//! Looks at the files of a program's threads while it runs, and reads their counts when it has ended.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use kiln_protocol::profile::{BLOCK_HEADER, CURRENT, Nest, RECORD_HEADER, THREAD_HEADER, USED, Unit};
use memmap2::MmapRaw;

/// What one run shows of one nest of one translation unit.
#[derive(Clone, Default)]
pub struct Measured {
    pub nest: Nest,
    pub source: String,
    pub calls: u64,
    /// By the code of an assumption.
    pub failures: BTreeMap<i64, u64>,
    /// The time at each list of sizes, without that in the nests inside it. Some have been seen, but have no time.
    pub seconds: BTreeMap<Vec<i64>, f64>,
    /// The time in the nests that it replaces, and whether another replaces it.
    pub replaced_seconds: f64,
    pub is_replaced: bool,
}

struct Thread {
    words: MmapRaw,
    /// It is there for as long as the thread is.
    sign_of_life: PathBuf,
    /// By the place of a record.
    seconds: HashMap<usize, BTreeMap<Vec<i64>, f64>>,
}

pub struct Sampler<'a> {
    folder: &'a Path,
    /// By their numbers.
    threads: BTreeMap<String, Thread>,
    samples: usize,
}

impl Thread {
    /// The program may have overwritten anything, so a word past the end is 0.
    fn word(&self, place: usize) -> u64 {
        if place >= self.words.len() / 8 {
            return 0;
        }
        // SAFETY: the word is within the mapping, which starts a page.
        unsafe { self.words.as_ptr().cast::<u64>().add(place).read_volatile() }
    }

    fn sizes(&self, record: usize, count: usize) -> Vec<i64> {
        (0..count).map(|it| self.word(record + RECORD_HEADER + it) as i64).collect()
    }
}

impl Sampler<'_> {
    pub fn new(folder: &Path) -> Sampler<'_> {
        Sampler { folder, threads: BTreeMap::new(), samples: 0 }
    }

    /// The threads that are in a nest share the time since the last sample.
    pub fn sample(&mut self, seconds: f64) {
        self.samples += 1;
        if self.samples.is_multiple_of(1 + self.threads.len() / 16) {
            self.find_threads();
        }
        let busy = self.threads.values_mut().map(|it| (it.word(CURRENT), it));
        let busy = busy.filter(|(current, it)| *current != 0 && it.sign_of_life.exists()).collect_vec();
        let each = seconds / busy.len() as f64;
        for (current, thread) in busy {
            let (record, count) = (current as u32 as usize, (current >> 32) as u8);
            let sizes = thread.sizes(record, count.into());
            *thread.seconds.entry(record).or_default().entry(sizes).or_default() += each;
        }
    }

    /// A file that is still being made is found the next time.
    fn find_threads(&mut self) {
        for entry in fs::read_dir(self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().display().to_string();
            if let Some(number) = name.strip_suffix(".thread").filter(|it| !self.threads.contains_key(*it))
                && let Ok(words) =
                    File::open(entry.path()).and_then(|it| memmap2::MmapOptions::new().map_raw_read_only(&it))
                && words.len() > 0
            {
                let sign_of_life = Path::new("/proc").join(number).join("root");
                self.threads
                    .insert(number.to_owned(), Thread { words, sign_of_life, seconds: HashMap::new() });
            }
        }
    }

    /// The nests of each unit that the program has entered, those that it has not reached included.
    pub fn finish(mut self) -> Result<Vec<Measured>> {
        self.find_threads();
        let mut units: BTreeMap<u64, Vec<Measured>> = BTreeMap::new();
        for thread in self.threads.values() {
            let mut block = THREAD_HEADER;
            while block < thread.word(USED) as usize {
                let key = thread.word(block);
                let nests = match units.entry(key) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(self.unit(key)?),
                };
                block += BLOCK_HEADER;
                for measured in nests {
                    measured.add(thread, block);
                    block += RECORD_HEADER + measured.nest.sizes.len();
                }
            }
        }
        for nests in units.values_mut() {
            for number in 0..nests.len() {
                for other in nests[number].nest.replaces.clone() {
                    let Some(other) = nests.get_mut(other) else { continue };
                    other.is_replaced = true;
                    let seconds = other.own_seconds();
                    nests[number].replaced_seconds += seconds;
                }
            }
        }
        Ok(units.into_values().flatten().collect())
    }

    fn unit(&self, key: u64) -> Result<Vec<Measured>> {
        let read = || anyhow::Ok(Unit::parse(&fs::read_to_string(self.folder.join(format!("{key}.unit")))?)?);
        let Unit { source, nests } = read()
            .context("cannot read the program's report; has another version of Kiln instrumented it?")?;
        Ok(nests
            .into_iter()
            .map(|nest| Measured { nest, source: source.clone(), ..Measured::default() })
            .collect())
    }
}

impl Measured {
    pub fn own_seconds(&self) -> f64 {
        self.seconds.values().fold(0.0, |sum, it| sum + it)
    }

    fn add(&mut self, thread: &Thread, record: usize) {
        self.calls += thread.word(record);
        for (code, count) in
            (1..RECORD_HEADER).map(|it| thread.word(record + it)).tuples().filter(|it: &(u64, u64)| it.1 > 0)
        {
            *self.failures.entry(code as i64).or_default() += count;
        }
        let latest = (thread.word(record) > 0).then(|| (thread.sizes(record, self.nest.sizes.len()), 0.0));
        for (sizes, seconds) in thread.seconds.get(&record).cloned().into_iter().flatten().chain(latest) {
            *self.seconds.entry(sizes).or_default() += seconds;
        }
    }
}
