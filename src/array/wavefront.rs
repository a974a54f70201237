//! Fits one plane wave to a sound's arrivals along the line.

use itertools::Itertools;

use super::sensor::Element;
use crate::{click::Delay, dsp::delay::Lag};

#[derive(Clone, Copy)]
struct Arrival {
    place: f64,
    time_s: f64,
    variance: f64,
}

/// The delay over the whole aperture, from each element's lag behind `reference`.
///
/// The lag of any pair is the difference of two of these, so the fit covers all pairs. An element that disagrees with
/// the median pair, through a skipped cycle or another sound, loses weight by as much as it disagrees.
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

    let slope = weighted_median(pair_slopes(&arrivals))?;
    let offset = |arrival: &Arrival| arrival.time_s - slope * arrival.place;
    let middle = weighted_median(arrivals.iter().map(|arrival| (offset(arrival), arrival.variance.sqrt().recip())))?;
    for arrival in &mut arrivals {
        arrival.variance += (offset(arrival) - middle).powi(2);
    }
    Some(least_squares(&arrivals))
}

/// Each pair's delay, scaled to the whole aperture, with the inverse of its standard deviation.
fn pair_slopes(arrivals: &[Arrival]) -> impl Iterator<Item = (f64, f64)> {
    arrivals.iter().array_combinations().map(|[a, b]| {
        let baseline = b.place - a.place;
        ((b.time_s - a.time_s) / baseline, baseline.abs() / (a.variance + b.variance).sqrt())
    })
}

fn weighted_median(values_and_weights: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let sorted = values_and_weights.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
    let mut to_go = sorted.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
    sorted.into_iter().find_map(|(value, weight)| {
        to_go -= weight;
        (to_go <= 0.0).then_some(value)
    })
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
