/** Between the form and a specification, whether that is a job's JSON or a TOML file. */

import { at, get, post } from "../api.js";
import { blank, draft } from "./draft.js";
import { toPriors, toRows, toSection } from "./mechanism-form.js";

const isUploadId = (text) => /^[0-9a-f]{64}$/.test(text);
export const isToml = (file) => /\.toml$/i.test(file.name);
export const baseName = (path) => path.split(/[\\/]/).at(-1);

/** The one value among `values`, if there is just one. Files are matched by name only where that leaves no doubt. */
export const only = (values) => (new Set(values).size === 1 ? values[0] : undefined);

export function toSpec(form) {
  const { title, data, mechanism, search, likelihood, mcmc } = form;
  return {
    title,
    data: data.map(({ name, ...record }) => record),
    mechanism: toSection(mechanism),
    search,
    likelihood,
    mcmc: { ...mcmc, priors: toPriors(mechanism) },
  };
}

/** Any `[mechanism]` section as the form has it. The server writes samples and .mec files out in full. */
export async function mechanismFrom(section, priors) {
  const { mec_file: file } = section;
  if (file && !isUploadId(file)) {
    if (draft.form.mec?.name !== baseName(file)) throw new Error(`Upload ${baseName(file)} under Mechanism first.`);
    section = { ...section, mec_file: draft.form.mec.id };
  }
  return toRows((await post("mechanisms/describe", { mechanism: section })).mechanism, priors);
}

/** The name of the upload that an entry of a specification's `data` refers to. */
export async function fileName({ record, format, time_unit, columns }) {
  return (await get(at`records/${record}`, { format, time_unit, columns: columns?.join() })).name;
}

/** A record that is named by a path is the file of that name in the form, or else waits for one. */
async function recordFrom(given, paths) {
  const { record, ...settings } = given;
  if (isUploadId(record)) return { ...given, name: await fileName(given) };
  const alike = (path) => baseName(path) === baseName(record);
  const uploaded = draft.form.data.filter((entry) => entry.record && alike(entry.name));
  const id = only(paths.filter(alike)) && only(uploaded.map((entry) => entry.record));
  return { ...settings, record: id, name: id ? baseName(record) : record };
}

async function toForm({ data = [], mechanism, mcmc: { priors, ...mcmc } = {}, ...rest }) {
  const paths = data.map(({ record }) => record);
  const records = await Promise.all(data.map((entry) => recordFrom(entry, paths)));
  return {
    ...blank(),
    ...rest,
    mec: draft.form.mec,
    data: records,
    mechanism: await mechanismFrom(mechanism, priors),
    mcmc,
  };
}

export async function editCopyOf(spec) {
  draft.load();
  draft.replace("copying a job", await toForm(spec));
  location.hash = "#/new/mechanism";
}

export const parseToml = async (toml) => (await post("specs/from-toml", { toml })).spec;
export const loadToml = async (toml) => draft.replace("loading TOML", await toForm(await parseToml(toml)));

/** The form as TOML that runs on the command line beside its files. Two files of one name go by their ids. */
export async function toToml(form) {
  const spec = toSpec(form);
  form.data.forEach(({ name, record }, i) => {
    const namesakes = form.data.filter((entry) => entry.name === name).map((entry) => entry.record ?? name);
    spec.data[i].record = only(namesakes) ? name : (record ?? name);
  });
  return (await post("specs/to-toml", { spec })).toml;
}
