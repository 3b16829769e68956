//! Checks objects without a cluster.
