// The kinds of figure that colour the rows. `combine` gives that of a line or a module from those
// of its ops. `warmth` is from 0 to 1, given the greatest figure in the pane.

const shareOf = (value, greatest) => (greatest ? value / greatest : 0);
const sum = (a, b) => a + b;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const added = { combine: sum, warmth: shareOf, format: compact.format };

const signed = (change) => (change > 0 ? "+" : "") + compact.format(change);

const HEATS = {
  time: {
    ...added,
    format: formatTime,
    ranking: "Slowest ops",
    describe: (time) =>
      formatTime(time) +
      (data.total ? `, ${((100 * time) / data.total).toFixed(1)}% of the call` : ""),
  },
  // Errors span orders of magnitude, and 1 is their tolerance.
  error: {
    combine: Math.max,
    warmth: (error) => (error > 0 ? Math.max(0, Math.min(1, 1 + Math.log10(error) / 2)) : 0),
    format: formatError,
    ranking: "Largest errors",
    describe: (error) =>
      span(
        error > 1 ? "bad" : "",
        error === Infinity ? "a NaN or an infinity" : `${formatError(error)} the tolerance`,
      ),
  },
  change: {
    ...added,
    warmth: (change, greatest) => Math.min(1, Math.abs(shareOf(change, greatest || change))),
    format: signed,
    label: "Change",
    ranking: "Greatest increases",
    describe: signed,
  },
  cycles: {
    ...added,
    label: "Cycles",
    ranking: "Most cycles, by Vela's estimate",
    describe: (cycles) => `${cycles.toLocaleString("en")}, by Vela's estimate`,
  },
  sram: {
    ...added,
    label: "SRAM",
    ranking: "Bytes live at the SRAM peak",
    describe: (bytes) => `${count(bytes, "byte")} live at the peak`,
  },
  fallbacks: {
    ...added,
    label: "CPU",
    ranking: "Left on the CPU",
    describe: (number) => `${count(number, "op")} left on the CPU`,
  },
  // Less is worse, and above 60 dB int8 has nothing more to give.
  sqnr: {
    combine: Math.min,
    warmth: (sqnr) => Math.max(0, Math.min(1, 1 - sqnr / 60)),
    format: (sqnr) => (sqnr === Infinity ? "exact" : `${sqnr.toFixed(1)} dB`),
    isLowWorse: true,
    label: "SQNR",
    ranking: "Lowest own SQNR",
    describe: (sqnr) => `${HEATS.sqnr.format(sqnr)}, from its own quantization`,
  },
};
