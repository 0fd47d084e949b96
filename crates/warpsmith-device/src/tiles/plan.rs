//! How a team is made of blocks and warps, and how it lays out its shared memory.
//!
//! The kernel's code follows from these constants, and its signature passes on what a launch must know of them.
#![expect(missing_docs, reason = "only generated code and the runtime use this")]

/// The rows that one warpgroup of 128 threads computes. Each of its warps has 16.
pub const GROUP_ROWS: usize = 64;
/// A tile in shared memory consists of *panels*, whose rows have this many bytes.
pub const PANEL_BYTES: usize = 128;
pub const MOST_INPUTS: usize = 8;
pub const MOST_STAGES: usize = 8;
/// Each stage of each input has a barrier that says it is full, and one that says it is empty.
pub const BARRIER_BYTES: usize = MOST_INPUTS * MOST_STAGES * 2 * 8;
/// On Hopper each warp stores through two panels of 16 rows.
pub const OUTGOING_BYTES: usize = 2 * 16 * PANEL_BYTES;

const HOPPER_BYTES: usize = 227 << 10;
/// What every GPU from sm_80 on gives a block.
const AMPERE_BYTES: usize = 99 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TileRole {
    Left,
    Right,
    Output,
}

/// The tiles of one parameter.
#[derive(Clone, Copy)]
pub struct TileShape {
    pub role: TileRole,
    pub rows: usize,
    pub columns: usize,
    pub element_bytes: usize,
    /// The rows that are loaded from one position.
    pub strip: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TilePath {
    /// One warp has the copy engine load, and the others multiply with `wgmma`.
    Hopper,
    /// Four warps load with `cp.async`, and the others multiply with `mma.sync`.
    Ampere,
    /// Each thread reads what it needs from global memory.
    Portable,
}

/// The stages in which the tiles of one input wait.
#[derive(Clone, Copy)]
pub struct RingPlan {
    /// Where they start in shared memory.
    pub offset: usize,
    /// The rows of a tile that one block holds.
    pub rows: usize,
    /// The rows that one request to the copy engine moves.
    pub request_rows: usize,
    /// Whether each block of the team loads a part of the tile for all of them.
    pub is_multicast: bool,
}

#[derive(Clone, Copy)]
pub struct TilePlan {
    pub path: TilePath,
    /// The blocks of a team, which divide the rows among them.
    pub blocks: usize,
    /// The warpgroups of a block that compute.
    pub groups: usize,
    /// The warps that load. There are four unless one can make all requests to the copy engine.
    pub loaders: usize,
    pub stages: usize,
    pub rings: [RingPlan; MOST_INPUTS],
    pub inputs: usize,
    pub shared_bytes: usize,
    /// Whether a result's tiles are so wide that Hopper stores a part of each during the next.
    pub holds_panels: bool,
}

/// A kernel's plans for sm_90a, for the other GPUs from sm_80 on, and for all else.
pub type TilePlans = [TilePlan; 3];

/// The tile parameters of a kernel, summed up one by one.
#[derive(Clone, Copy)]
pub struct TileNeeds {
    /// Those of each `Left` and each output, or 0 before the first.
    rows: usize,
    inputs: [TileShape; MOST_INPUTS],
    count: usize,
    has_output: bool,
    stores_panels: bool,
    holds_panels: bool,
}

impl TileShape {
    /// It fails to compile for a shape that some device cannot hold.
    #[track_caller]
    pub const fn checked<T>(role: TileRole, [rows, columns]: [usize; 2], strip: usize) -> Self {
        let element_bytes = size_of::<T>();
        if matches!(role, TileRole::Right) {
            assert!(
                matches!(rows, 8..=256) && rows.is_multiple_of(8),
                "the tile of a `Right` has 8 to 256 rows, in steps of 8"
            );
            assert!(
                strip > 0 && strip.is_multiple_of(8) && rows.is_multiple_of(strip) && rows / strip <= 16,
                "a strip is a multiple of 8 rows, and a tile consists of 1 to 16 strips"
            );
        } else {
            assert!(
                matches!(rows, 64 | 128 | 192 | 256),
                "the tile of a `Left` or of an `EachTile` has 64, 128, 192 or 256 rows"
            );
        }
        if matches!(role, TileRole::Output) {
            assert!(
                columns == 1 || matches!(columns, 8..=256) && columns.is_multiple_of(8),
                "the tile of an `EachTile` has one column, or 8 to 256 in steps of 8"
            );
        } else {
            assert!(matches!(element_bytes, 1 | 2 | 4), "the elements of a tile have 1, 2 or 4 bytes");
            assert!(
                columns > 0 && (columns * element_bytes).is_multiple_of(PANEL_BYTES),
                "a row of an input's tile is a multiple of 128 bytes, such as 64 elements of `bf16`"
            );
        }
        Self { role, rows, columns, element_bytes, strip }
    }

    /// Whether Hopper's copy engine can store such a tile.
    pub const fn has_panels(&self) -> bool {
        self.element_bytes > 1 && (self.columns * self.element_bytes).is_multiple_of(PANEL_BYTES)
    }
}

impl TileNeeds {
    pub const NONE: Self = {
        let unused = TileShape { role: TileRole::Left, rows: 0, columns: 0, element_bytes: 0, strip: 0 };
        Self {
            rows: 0,
            inputs: [unused; MOST_INPUTS],
            count: 0,
            has_output: false,
            stores_panels: false,
            holds_panels: false,
        }
    };

    #[track_caller]
    pub const fn add(&mut self, shape: TileShape) {
        if !matches!(shape.role, TileRole::Right) {
            assert!(
                self.rows == 0 || self.rows == shape.rows,
                "the tiles of each `Left` and each `EachTile` of a kernel must have the same number of rows"
            );
            self.rows = shape.rows;
        }
        if matches!(shape.role, TileRole::Output) {
            self.has_output = true;
            self.stores_panels |= shape.has_panels();
            self.holds_panels |= shape.has_panels() && shape.element_bytes == 2 && shape.columns > 128;
        } else {
            assert!(
                self.count < MOST_INPUTS,
                "a kernel has 8 parameters at most that are a `Left` or a `Right`"
            );
            self.inputs[self.count] = shape;
            self.count += 1;
        }
    }

    /// `cluster` is the number of blocks in a team on Hopper, or 0 for the usual one.
    #[track_caller]
    pub const fn plans(&self, cluster: usize) -> TilePlans {
        assert!(self.has_output, "a `#[kernel(tiles)]` needs an `EachTile` for its result");
        let all = self.rows / GROUP_ROWS;
        let blocks = if cluster == 0 { all.div_ceil(3) } else { cluster };
        assert!(
            all.is_multiple_of(blocks) && all / blocks <= 3,
            "each block of a cluster must get 64, 128 or 192 of a tile's rows. Choose another `cluster`"
        );
        let hopper = self.staged(TilePath::Hopper, all / blocks, HOPPER_BYTES);
        assert!(
            hopper.stages > 0,
            "one tile of each input takes more shared memory than any GPU has. Use smaller tiles"
        );
        let portable = self.staged(TilePath::Portable, 1, 0);
        let ampere = self.staged(TilePath::Ampere, 2 - all % 2, AMPERE_BYTES);
        [hopper, if ampere.stages > 0 { ampere } else { portable }, portable]
    }

    /// Gives each input as many stages as fit in `most_bytes`.
    const fn staged(&self, path: TilePath, groups: usize, most_bytes: usize) -> TilePlan {
        let (blocks, is_hopper) = (self.rows / GROUP_ROWS / groups, matches!(path, TilePath::Hopper));
        let first =
            BARRIER_BYTES + if is_hopper && self.stores_panels { groups * 4 * OUTGOING_BYTES } else { 0 };
        let mut rings = [RingPlan { offset: 0, rows: 0, request_rows: 0, is_multicast: false }; MOST_INPUTS];
        let (mut input, mut stage_bytes, mut holds_panels, mut loaders) = (0, 0, self.holds_panels, 1);
        while input < self.count {
            let TileShape { role, rows, columns, element_bytes, strip } = self.inputs[input];
            loaders = if is_hopper && strip == rows { loaders } else { 4 };
            let is_left = matches!(role, TileRole::Left);
            let is_multicast =
                is_hopper && blocks > 1 && !is_left && strip == rows && rows.is_multiple_of(8 * blocks);
            let request_rows = if is_left || is_multicast { rows / blocks } else { strip };
            let rows = if is_left { rows / blocks } else { rows };
            rings[input] = RingPlan { offset: stage_bytes, rows, request_rows, is_multicast };
            // A product of 8-bit floats takes the spare registers for a second set of sums.
            holds_panels &= element_bytes > 1;
            stage_bytes += rows * columns * element_bytes;
            input += 1;
        }
        let stages = match most_bytes.saturating_sub(first).checked_div(stage_bytes) {
            Some(stages @ ..MOST_STAGES) => stages,
            _ => MOST_STAGES,
        };
        while input > 0 {
            input -= 1;
            rings[input].offset = first + rings[input].offset * stages;
        }
        let shared_bytes = if most_bytes == 0 { 0 } else { first + stages * stage_bytes };
        TilePlan {
            path,
            blocks,
            groups,
            loaders,
            stages,
            rings,
            inputs: self.count,
            shared_bytes,
            holds_panels,
        }
    }
}

impl TilePlan {
    /// Those of a block. Where tiles are staged, one more warpgroup loads them.
    pub const fn threads(&self) -> usize {
        128 * (self.groups + !matches!(self.path, TilePath::Portable) as usize)
    }
}
