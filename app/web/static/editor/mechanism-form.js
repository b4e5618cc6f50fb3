/**
 * Between a mechanism as a specification has it, in tables keyed by rate name, and as the form has it, in one row for
 * each rate. Rows refer to each other by `key`, so renaming a rate keeps its limits, prior and ties.
 */

const byName = (table) => new Map(Object.entries(table ?? {}));
const tabulate = (rows, value) => Object.fromEntries(rows.map((row) => [row.name, value(row)]));

/** `section` is written out in full. `rest` keeps the keys that the form has no field for. */
export function toRows(section, priors) {
  const { open, transitions, rates, fixed, tied, limits, mr, ec50, nfree, ...rest } = section;
  const [guesses, values, ties, spans, prior] = [rates, fixed, tied, limits, priors].map(byName);
  const keyOf = (name) => transitions.findIndex((rate) => rate.name === name);
  const roles = [
    ["fixed", [...values.keys()]],
    ["tied", [...ties.keys()]],
    ["mr", [mr].flat()],
    ["ec50", [ec50?.rate]],
  ];
  const row = ({ name, ...rate }, key) => ({
    key,
    name,
    ...rate,
    rate: values.get(name) ?? guesses.get(name) ?? rate.rate,
    role: roles.find(([, names]) => names.includes(name))?.[0] ?? "free",
    tiedTo: ties.has(name) ? keyOf(ties.get(name).to) : undefined,
    times: ties.get(name)?.times ?? 1,
    low: spans.get(name)?.[0],
    high: spans.get(name)?.[1],
    prior: prior.get(name) ?? {},
  });
  return {
    open,
    rows: transitions.map(row),
    nextKey: transitions.length,
    reversible: mr !== false,
    ec50: { ...ec50 },
    rest,
  };
}

export function addRate(mechanism, from, to) {
  const key = mechanism.nextKey++;
  mechanism.rows.push({ key, name: `${from}→${to}`, from, to, role: "free", times: 1, prior: {} });
}

/** Whether a row's value follows from other rates alone, so that nobody has to type one. */
export const isDerived = ({ role }) => role === "tied" || role === "mr";

export const statesOf = ({ rows }) => [...new Set(rows.flatMap((row) => [row.from, row.to]).filter(Boolean))];
export const ligandsOf = (mechanism) => [...new Set(mechanism?.rows.map((row) => row.ligand).filter(Boolean))];

/** A limit that is left blank is the one that its field shows in grey. */
const limitsOf = ({ low, high, described }) => [low ?? described?.limits[0], high ?? described?.limits[1]];

function transition(row) {
  const { name, from, to, rate, ligand } = row;
  return { name, from, to, ligand, rate: isDerived(row) && typeof rate !== "number" ? 1 : rate };
}

export function toSection(mechanism) {
  const { rows, open, reversible, ec50, rest } = mechanism;
  const having = (role) => rows.filter((row) => row.role === role);
  const [states, derived, [byEc50]] = [statesOf(mechanism), having("mr"), having("ec50")];
  return {
    ...rest,
    open: open.filter((state) => states.includes(state)),
    shut: rest.shut?.filter((state) => states.includes(state) && !open.includes(state)),
    transitions: rows.map(transition),
    fixed: tabulate(having("fixed"), (row) => row.rate),
    tied: tabulate(having("tied"), (row) => ({
      to: rows.find(({ key }) => key === row.tiedTo)?.name,
      times: row.times,
    })),
    limits: tabulate(
      rows.filter((row) => row.low != null || row.high != null),
      limitsOf,
    ),
    mr: reversible && (derived.length ? derived.map((row) => row.name) : undefined),
    ec50: byEc50 && { ...ec50, rate: byEc50.name },
  };
}

export function toPriors({ rows }) {
  const chosen = rows.filter((row) => row.role === "free" && row.prior.kind);
  return tabulate(chosen, ({ prior }) => (prior.kind === "lognormal" ? prior : { kind: prior.kind }));
}
