//! The operations on history, free of any transport.
