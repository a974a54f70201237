//! The clicks that lead up to a newly confirmed track.
//!
//! A tree is rooted only on three clicks close together, so a train that begins among misses or clutter has
//! earlier ones. The same model finds them, with time run backwards.

use super::{
    MAX_UNRESOLVED,
    contacts::{Claim, Contacts},
    model::Model,
    tree::{Leaf, Node},
};

/// Each click is sought among this many.
const MAX_SEARCH: usize = 256;

/// In time order. Each is free, and likelier the track's than clutter.
pub fn find(leaf: &Leaf, model: &Model, contacts: &Contacts) -> Vec<Node> {
    let [first, second, ..] = leaf.path[..] else { return Vec::new() };
    let [earliest, next] = [first, second].map(|node| contacts[node.serial].look.reversed());
    let (mut state, _) = model.start(&next, &earliest);
    let mut nodes: Vec<Node> = Vec::new();
    while nodes.len() < MAX_UNRESOLVED {
        let earlier = contacts.before(nodes.last().unwrap_or(&first).serial).take(MAX_SEARCH);
        let in_reach = earlier.take_while(|contact| !model.has_ended(&state, -contact.look.time_s));
        let steps = in_reach.filter(|contact| contact.claim == Claim::Free).flat_map(|contact| {
            model.steps(&state, &contact.look.reversed(), contact.clutter).map(move |step| (contact, step))
        });
        let best = steps.filter(|(_, step)| step.ratio >= 1.0).max_by(|a, b| a.1.ratio.total_cmp(&b.1.ratio));
        let Some((contact, step)) = best else { break };
        state = model.update(state, &contact.look.reversed(), step);
        nodes.push(Node { serial: contact.serial, gain: step.ratio.ln(), interval_s: step.interval_s });
    }
    nodes.reverse();
    nodes
}
