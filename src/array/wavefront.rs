//! Fits one plane wave to a sound's arrivals along the line.

use itertools::Itertools;

use super::sensor::Element;
use crate::{click::Delay, dsp::delay::Lag};

/// A hydrophone in a towed hose may be some millimetres from where it is said to be.
const PLACEMENT_ERROR_S: f64 = 3e-6;

#[derive(Clone, Copy)]
struct Arrival {
    place: f64,
    time_s: f64,
    variance: f64,
}

impl Arrival {
    /// The squared residual that is no cause for doubt.
    fn tolerance(&self) -> f64 {
        self.variance + PLACEMENT_ERROR_S.powi(2)
    }
}

/// The delay over the whole aperture, from each element's lag behind `reference`.
///
/// The lag of any pair is the difference of two of these, so the fit covers all pairs. An element that disagrees with
/// the best-supported pair, through a skipped cycle or another sound, loses weight by as much as it disagrees.
pub(super) fn fit(reference: Element, lags: &[(Element, Lag)]) -> Option<Delay> {
    // The best pair's variance is shared evenly between its two ends, and the other lags bear the rest of theirs.
    let shared = lags.iter().map(|(_, lag)| f64::from(lag.sigma_s).powi(2) / 2.0).reduce(f64::min)?;
    let others = lags.iter().map(|(element, lag)| Arrival {
        place: element.place.into(),
        time_s: lag.seconds.into(),
        variance: f64::from(lag.sigma_s).powi(2) - shared,
    });
    let mut arrivals = others.collect_vec();
    arrivals.push(Arrival { place: reference.place.into(), time_s: 0.0, variance: shared });

    let lines = arrivals.iter().array_combinations().map(|[&a, &b]| ([a, b], support([a, b], &arrivals)));
    let (consensus, _) = lines.max_by(|a, b| a.1.total_cmp(&b.1))?;
    for arrival in &mut arrivals {
        arrival.variance += (residual_s(consensus, arrival).powi(2) - arrival.tolerance()).max(0.0);
    }
    Some(least_squares(&arrivals))
}

/// How late an arrival is against the wave that passes through a pair.
fn residual_s([a, b]: [Arrival; 2], arrival: &Arrival) -> f64 {
    arrival.time_s - a.time_s - (b.time_s - a.time_s) * (arrival.place - a.place) / (b.place - a.place)
}

/// The sum of each arrival's Cauchy density about that wave, so that precise arrivals have more say.
fn support(pair: [Arrival; 2], arrivals: &[Arrival]) -> f64 {
    arrivals.iter().map(|a| a.tolerance().sqrt() / (a.tolerance() + residual_s(pair, a).powi(2))).sum()
}

fn least_squares(arrivals: &[Arrival]) -> Delay {
    let sum = |term: &dyn Fn(&Arrival) -> f64| arrivals.iter().map(|a| term(a) / a.variance).sum::<f64>();
    let centre = sum(&|a| a.place) / sum(&|_| 1.0);
    let leverage = sum(&|a| (a.place - centre).powi(2));
    let seconds = sum(&|a| (a.place - centre) * a.time_s) / leverage;
    Delay { seconds: seconds as f32, sigma_s: leverage.sqrt().recip() as f32 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit_of(places_and_lags_us: &[(f32, f32)]) -> Option<Delay> {
        let element = |place| Element { channel: 0, place };
        let lag = |&(place, us): &(f32, f32)| (element(place), Lag { seconds: us * 1e-6, sigma_s: 1e-6 });
        fit(element(0.0), &places_and_lags_us.iter().map(lag).collect_vec())
    }

    #[test]
    fn a_short_pair_is_scaled_to_the_aperture_with_its_error() {
        let delay = fit_of(&[(0.25, 100.0)]).unwrap();
        assert!((delay.seconds - 400e-6).abs() < 1e-9 && (delay.sigma_s - 4e-6).abs() < 1e-9, "{delay:?}");
        assert!(fit_of(&[]).is_none());
    }

    #[test]
    fn one_wild_element_is_outvoted() {
        let delay = fit_of(&[(0.2, 80.0), (0.5, 200.0), (0.7, 280.0), (1.0, -350.0)]).unwrap();
        assert!((delay.seconds - 400e-6).abs() < 1e-7, "{delay:?}");
    }
}
