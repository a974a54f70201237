//! Weighted votes, so that one odd piece does not decide what a train is.

/// Each vote fades by this factor with every later one, so that a long train can still be judged anew.
const FADE: f32 = 0.98;

pub struct Ballot<T>(Vec<(T, f32)>);

impl<T: Copy + PartialEq> Ballot<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn add(&mut self, choice: T, weight: f32) {
        self.0.iter_mut().for_each(|(_, total)| *total *= FADE);
        match self.0.iter_mut().find(|(known, _)| *known == choice) {
            Some((_, total)) => *total += weight,
            None => self.0.push((choice, weight)),
        }
    }

    pub fn winner(&self) -> Option<T> {
        self.0.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|&(choice, _)| choice)
    }
}
