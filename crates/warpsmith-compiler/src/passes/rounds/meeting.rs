//! The end of a round, at which the threads of a block tell each other what they wait for.
//!
//! A thread says something of itself by *stamping* a word in shared memory with the round's number. Any thread may stamp the same
//! word, and none has to clear it. Each word exists twice, for odd and even rounds, so a thread that is already in the next round
//! changes nothing that a slower one still reads. A word that holds the round's number by chance makes threads wait for one
//! round more, and all of them alike.
//!
//! | Word | Stamped by |
//! |---|---|
//! | `alive` | each thread that has not ended. Without this stamp the kernel is over. |
//! | `busy` | each of those that does not wait at the block's barrier. Without it the barrier opens. |
//! | `absent`, for each warp | each of those that does not wait at a warp operation. Without it the operation takes place. |
//!
//! The masks of votes must start at zero, so there are three of them: one is read, one is written, and one is cleared.

/// What a thread waits for. All from `Warp` on are warp operations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wait {
    Ended,
    /// It only lets the others run.
    Nothing,
    Block,
    Warp,
    Vote,
    Shuffle,
    Match,
}

/// The meeting of one kernel.
pub struct Meeting {
    /// How the names of its functions and its memory start.
    pub name: String,
    /// The most in a block.
    pub threads: u32,
    pub lanes: u32,
    /// Those that occur in the kernel.
    pub waits: Vec<Wait>,
}

const DECLARATIONS: &str = "
declare void @warpsmith.sync_block()
declare i32 @warpsmith.thread_idx.x()
declare i32 @warpsmith.thread_idx.y()
declare i32 @warpsmith.thread_idx.z()
declare i32 @warpsmith.block_dim.x()
declare i32 @warpsmith.block_dim.y()
declare i32 @warpsmith.atomic.store.32(ptr, i32, i32, i32)
declare i32 @warpsmith.atomic.or.32(ptr, i32, i32, i32)
";

/// The form of a relaxed atomic in shared memory.
const IN_SHARED: u32 = 12;

impl Meeting {
    /// The names of the function that runs before the first round, and of the one that ends each round.
    pub fn functions(&self) -> [String; 2] {
        ["prepare", "gather"].map(|part| format!("{}.{part}", self.name))
    }

    fn has(&self, waits: &[Wait]) -> bool {
        waits.iter().any(|wait| self.waits.contains(wait))
    }

    /// Defines the two functions. The second takes a thread's wait, word and lane, and the addresses of the round's number, of
    /// whether the thread goes on, and of its answer. It returns whether the kernel is over.
    pub fn text(&self) -> String {
        let &Self { threads, lanes, .. } = self;
        let (warps, halves) = (threads.div_ceil(lanes), lanes / 32);
        let has_warps = self.waits.iter().any(|wait| *wait >= Wait::Warp);
        let (has_votes, has_words) =
            (self.has(&[Wait::Vote, Wait::Match]), self.has(&[Wait::Shuffle, Wait::Match]));
        // The offsets in words.
        let absent = 4;
        let votes = absent + u32::from(has_warps) * 2 * warps;
        let words = votes + u32::from(has_votes) * 3 * warps * halves;
        let end = words + u32::from(has_words) * 2 * warps * lanes;

        let memory = format!("@\"{}\"", self.name);
        // Each of these defines `%NAME.at` as the address of the word `start + index`.
        let at = |name: &str, start: u32, index: &str| {
            format!(
                "%{name}.index = add i32 {index}, {start}
                 %{name}.at = getelementptr i32, ptr addrspace(3) {memory}, i32 %{name}.index\n"
            )
        };
        let read = |name: &str| {
            format!("%{name} = load atomic i32, ptr addrspace(3) %{name}.at unordered, align 4\n")
        };
        let update = |operation: &str, name: &str, value: &str| {
            format!(
                "%{name}.generic = addrspacecast ptr addrspace(3) %{name}.at to ptr
                 %{name}.old = call i32 @warpsmith.atomic.{operation}.32(ptr %{name}.generic, i32 {value}, i32 0, i32 {IN_SHARED})\n"
            )
        };
        let only_if = |condition: &str, code: String| {
            format!(
                "br i1 %{condition}, label %{condition}.yes, label %{condition}.end\n{condition}.yes:\n{code}br label %{condition}.end\n{condition}.end:\n"
            )
        };
        let is = |name: &str, predicate: &str, wait: Wait| {
            format!("%{name} = icmp {predicate} i32 %wait, {}\n", wait as u32)
        };

        let place = format!(
            "%x = call i32 @warpsmith.thread_idx.x()
             %y = call i32 @warpsmith.thread_idx.y()
             %z = call i32 @warpsmith.thread_idx.z()
             %width = call i32 @warpsmith.block_dim.x()
             %height = call i32 @warpsmith.block_dim.y()
             %layers = mul i32 %z, %height
             %row = add i32 %layers, %y
             %rows = mul i32 %row, %width
             %thread = add i32 %rows, %x
             %warp = udiv i32 %thread, {lanes}
             %own_lane = urem i32 %thread, {lanes}
             %first = sub i32 %thread, %own_lane\n"
        );
        // Defines `%NAME` as the index of the warp's mask in the round `round`.
        let mask_of = |name: &str, round: &str| {
            format!(
                "%{name}.third = urem i32 {round}, 3
                 %{name}.row = mul i32 %{name}.third, {warps}
                 %{name}.warp = add i32 %{name}.row, %warp
                 %{name} = mul i32 %{name}.warp, {halves}\n"
            )
        };
        let clear = |round: &str| {
            let half = |half| {
                at(&format!("cleared{half}"), votes + half, "%cleared")
                    + &update("store", &format!("cleared{half}"), "0")
            };
            mask_of("cleared", round) + &String::from_iter((0..halves).map(half))
        };
        let prepare = if has_votes {
            format!("{place}{}call void @warpsmith.sync_block()\n", clear("0"))
        } else {
            String::new()
        };

        // The number starts again at a multiple of both 2 and 3.
        let mut gather = format!(
            "{place}%round = load i32, ptr %round.at
             %later = add i32 %round, 1
             %next = urem i32 %later, 1610612736
             store i32 %next, ptr %round.at
             %odd = and i32 %round, 1\n"
        );
        gather += &(is("is_alive", "ne", Wait::Ended) + &is("is_free", "eq", Wait::Nothing));
        gather += &(is("at_block", "eq", Wait::Block) + &is("at_warp", "uge", Wait::Warp));
        gather += "%is_busy = or i1 %is_free, %at_warp\n%is_absent = or i1 %is_free, %at_block\n";
        gather += &(at("alive", 0, "%odd") + &only_if("is_alive", update("store", "alive", "%round")));
        gather += &(at("busy", 2, "%odd") + &only_if("is_busy", update("store", "busy", "%round")));
        if has_warps {
            gather += "%pair = shl i32 %warp, 1\n%own_warp = or i32 %pair, %odd\n";
            gather += &(at("absent", absent, "%own_warp")
                + &only_if("is_absent", update("store", "absent", "%round")));
        }
        if has_votes {
            gather += &(is("at_vote", "eq", Wait::Vote)
                + &is("at_match", "eq", Wait::Match)
                + &mask_of("mask", "%round"));
            gather += "%is_true = icmp ne i32 %word, 0\n%says_yes = and i1 %at_vote, %is_true\n%votes = or i1 %says_yes, %at_match
                %half = lshr i32 %own_lane, 5\n%own_mask = add i32 %mask, %half\n%place = and i32 %own_lane, 31\n%bit = shl i32 1, %place\n";
            gather += &(at("vote", votes, "%own_mask")
                + &only_if("votes", update("or", "vote", "%bit"))
                + &clear("%next"));
        }
        if has_words {
            gather += &format!(
                "%table = mul i32 %odd, {}\n%own_word = add i32 %table, %thread\n%warp_words = add i32 %table, %first\n",
                warps * lanes
            );
            gather += &(at("given", words, "%own_word")
                + "store atomic i32 %word, ptr addrspace(3) %given.at unordered, align 4\n");
        }
        gather += &format!("call void @warpsmith.sync_block()\n{}{}", read("alive"), read("busy"));
        gather += "%is_over = icmp ne i32 %alive, %round\n%is_open = icmp ne i32 %busy, %round\n%passes = and i1 %at_block, %is_open\n";
        gather += &match has_warps {
            true => read("absent") + "%is_whole = icmp ne i32 %absent, %round\n",
            false => "%is_whole = or i1 false, false\n".into(),
        };
        gather += "%exchanges = and i1 %at_warp, %is_whole\n%is_released = or i1 %passes, %exchanges
            %goes_on = or i1 %is_free, %is_released\nstore i1 %goes_on, ptr %goes_on.at\n";
        if has_votes {
            gather += &(at("low", votes, "%mask")
                + &read("low")
                + &at("high", votes + halves - 1, "%mask")
                + &read("high"));
            gather += &format!(
                "%low.wide = zext i32 %low to i64\n%high.wide = zext i32 %high to i64\n%top = shl i64 %high.wide, {}
                 %ballot = or i64 %low.wide, %top\nstore i64 %ballot, ptr %answer.at\n",
                lanes - 32
            );
        }
        if self.has(&[Wait::Shuffle]) {
            let take = format!(
                "%source = and i32 %lane, {}\n%wanted = add i32 %warp_words, %source\n",
                lanes - 1
            ) + &at("taken", words, "%wanted")
                + &read("taken")
                + "%frozen = freeze i32 %taken\n%taken.wide = zext i32 %frozen to i64\nstore i64 %taken.wide, ptr %answer.at\n";
            gather += &(is("at_shuffle", "eq", Wait::Shuffle) + &only_if("at_shuffle", take));
        }
        if self.has(&[Wait::Match]) {
            let compare = format!(
                "br label %compare\ncompare:
                 %other = phi i32 [0, %at_match.yes], [%another, %compare]
                 %found = phi i64 [0, %at_match.yes], [%all, %compare]
                 %theirs = add i32 %warp_words, %other\n{}{}%seen.frozen = freeze i32 %seen
                 %is_same = icmp eq i32 %seen.frozen, %word
                 %one = zext i1 %is_same to i64
                 %shift = zext i32 %other to i64
                 %same = shl i64 %one, %shift
                 %all = or i64 %found, %same
                 %another = add i32 %other, 1
                 %has_more = icmp ult i32 %another, {lanes}
                 br i1 %has_more, label %compare, label %compared\ncompared:
                 %matches = and i64 %all, %ballot
                 store i64 %matches, ptr %answer.at\n",
                at("seen", words, "%theirs"),
                read("seen")
            );
            gather += &only_if("at_match", compare);
        }
        let [first, second] = self.functions();
        format!(
            "{DECLARATIONS}{memory} = internal addrspace(3) global [{end} x i32] undef, align 4
             define void @\"{first}\"() alwaysinline convergent {{\n{prepare}ret void\n}}
             define i1 @\"{second}\"(i32 %wait, i32 %word, i32 %lane, ptr %round.at, ptr %goes_on.at, ptr %answer.at)
                 alwaysinline convergent {{\n{gather}ret i1 %is_over\n}}\n"
        )
    }
}
