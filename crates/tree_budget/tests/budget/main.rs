//! Budget searches on seeded synthetic data.

mod compress;
mod constraints;
mod fixtures;
mod scaling;
mod train;
