/** These are the values of a screen's `kind`, as `Kind` in `capture/src/extract/rules.rs` has them. */
export const KINDS_OF_WORK =
  `browsing calendar chat coding dashboard design files mail media meeting
  reading review search slides spreadsheet terminal tickets writing other`.split(/\s+/);
