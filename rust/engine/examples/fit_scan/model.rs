//! The likelihood of the true chains, and its ascent by AdaGrad.

use dumpcore_engine::unwind::lattice::{Edge, FEATURES, Lattice};

const EPOCHS: usize = 18;
const RATE: f32 = 0.4;
/// How hard each weight is pulled towards zero, against the weights of all examples together.
const PULL: f32 = 1.0;
/// Steps through the examples in an order that is mixed, and the same on every run.
const MIXING_PRIME: usize = 1_000_003;

pub struct Example {
    pub all: Lattice,
    pub truth: Lattice,
    pub weight: f32,
}

/// The true chain must win by `margin` for each frame that a rival misses or invents.
pub fn fit(examples: &[Example], margin: f32) -> Vec<f32> {
    let (mut weights, mut squares, mut mean) =
        (vec![0.0; FEATURES], vec![1.0; FEATURES], vec![0.0; FEATURES]);
    let averaged = EPOCHS / 3;
    for epoch in 0..EPOCHS {
        let mut loss = 0.0;
        for step in 0..examples.len() {
            let example = &examples[(step + epoch) * MIXING_PRIME % examples.len()];
            let mut slope: Vec<f32> =
                weights.iter().map(|weight| -PULL * weight / examples.len() as f32).collect();
            loss -= example.weight * expect(&example.truth, &weights, margin, example.weight, &mut slope);
            loss += example.weight * expect(&example.all, &weights, margin, -example.weight, &mut slope);
            for feature in 0..FEATURES {
                squares[feature] += slope[feature] * slope[feature];
                weights[feature] += RATE * slope[feature] / f32::sqrt(squares[feature]);
                if epoch >= EPOCHS - averaged {
                    mean[feature] += weights[feature] / (averaged * examples.len()) as f32;
                }
            }
        }
        eprintln!("epoch {epoch}: loss {loss:.0}");
    }
    mean
}

/// Adds `scale` times each feature's expected count to `counts`. Returns the log of the chains' total odds.
fn expect(lattice: &Lattice, weights: &[f32], margin: f32, scale: f32, counts: &mut [f32]) -> f32 {
    let sum = |features: &[u16]| features.iter().map(|&feature| weights[usize::from(feature)]).sum::<f32>();
    let own: Vec<f32> = lattice.nodes.iter().map(|node| sum(&node.features)).collect();
    let handicap = |node: usize| if lattice.nodes[node].is_true { -margin } else { margin };
    let mut onward = vec![f32::NEG_INFINITY; lattice.nodes.len()];
    let mut shares = vec![Vec::new(); lattice.nodes.len()];
    for (number, node) in lattice.nodes.iter().enumerate().rev() {
        let after =
            |edge: &Edge, to: usize| onward[to] + handicap(to) + if edge.is_exact { 0.0 } else { own[to] };
        let score = |edge: &Edge| sum(&edge.features) + edge.to.map_or(0.0, |to| after(edge, to as usize));
        let mut odds: Vec<f32> = node.edges.iter().map(score).collect();
        let Some(most) = odds.iter().copied().reduce(f32::max).filter(|most| most.is_finite()) else {
            continue;
        };
        odds.iter_mut()
            .zip(&node.edges)
            .for_each(|(odds, edge)| *odds = (*odds - most).exp() * f32::from(edge.copies));
        let total: f32 = odds.iter().sum();
        odds.iter_mut().for_each(|odds| *odds /= total);
        (onward[number], shares[number]) = (most + total.ln(), odds);
    }
    // The chance that a chain passes through each node, and that it comes there by a guess.
    let mut visits = vec![(0.0, 0.0); lattice.nodes.len()];
    visits[0].0 = 1.0;
    let mut count = |features: &[u16], chance: f32| {
        features.iter().for_each(|&it| counts[usize::from(it)] += scale * chance)
    };
    for (number, node) in lattice.nodes.iter().enumerate() {
        let (chance @ 1e-6.., guessed) = visits[number] else { continue };
        count(&node.features, guessed);
        for (edge, share) in node.edges.iter().zip(&shares[number]) {
            count(&edge.features, chance * share);
            if let Some(to) = edge.to {
                visits[to as usize].0 += chance * share;
                visits[to as usize].1 += if edge.is_exact { 0.0 } else { chance * share };
            }
        }
    }
    onward[0]
}
