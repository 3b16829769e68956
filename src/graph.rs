//! Orders things that depend on each other.

/// Orders `0..count` so that each comes after its `needs`; or finds a cycle, as the nodes on it and
/// the position among the last one's needs of the one that closes it.
pub fn topological(
    count: usize,
    needs: impl Fn(usize) -> Vec<usize>,
) -> Result<Vec<usize>, (Vec<usize>, usize)> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Done,
    }
    let mut states = vec![State::New; count];
    let mut order = Vec::with_capacity(count);
    for root in 0..count {
        let mut stack = Vec::new();
        let mut next = Some(root).filter(|root| states[*root] == State::New);
        loop {
            if let Some(node) = next.take() {
                states[node] = State::Open;
                stack.push((node, needs(node).into_iter().enumerate()));
            }
            let Some((node, remaining)) = stack.last_mut() else { break };
            match remaining.next() {
                Some((position, need)) if states[need] == State::Open => {
                    return Err((
                        stack
                            .iter()
                            .map(|(node, _)| *node)
                            .skip_while(|node| *node != need)
                            .collect(),
                        position,
                    ));
                }
                Some((_, need)) => next = Some(need).filter(|need| states[*need] == State::New),
                None => {
                    states[*node] = State::Done;
                    order.push(*node);
                    stack.pop();
                }
            }
        }
    }
    Ok(order)
}

/// For each node, the length of the longest chain of `needs` that starts there; or a cycle, as
/// `topological` gives it.
pub fn depths(
    count: usize,
    needs: impl Fn(usize) -> Vec<usize>,
) -> Result<Vec<usize>, (Vec<usize>, usize)> {
    let mut depths = vec![0; count];
    for node in topological(count, &needs)? {
        depths[node] = needs(node).iter().map(|need| depths[*need] + 1).max().unwrap_or(0);
    }
    Ok(depths)
}

/// Gives "a -> b -> a".
pub fn cycle(names: impl IntoIterator<Item = impl ToString>) -> String {
    let mut names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    names.extend(names.first().cloned());
    names.join(" -> ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_depth_is_the_longest_chain_and_a_cycle_leaves_out_its_dependents() {
        let of = |needs: &[&[usize]]| depths(needs.len(), |node| needs[node].to_vec());
        assert_eq!(of(&[&[3, 1], &[2], &[], &[]]), Ok(vec![2, 1, 0, 0]));
        assert_eq!(of(&[&[1], &[2], &[3, 1], &[]]), Err((vec![1, 2], 1)));
    }
}
