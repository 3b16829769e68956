//! One of several parts of a run, for the jobs of a CI matrix.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1 to `count`.
    number: usize,
    count: usize,
}

impl Shard {
    /// Environments are dealt out in turn, since neighbours in a project tend to be of one size.
    pub fn holds(self, position: usize) -> bool {
        position % self.count == self.number - 1
    }

    /// The first reports what concerns no one environment.
    pub fn is_first(self) -> bool {
        self.number == 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, count): (&str, &str)| number.parse().ok().zip(count.parse().ok());
        match text.split_once('/').and_then(parse) {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            Some(_) => Err("shards are numbered from 1 to N, as in 1/4 to 4/4"),
            None => Err("write this shard's number and how many there are, as in 2/4"),
        }
    }
}
