// What made a result. A test keeps this in step with reports/provenance.py.

/** Such as "Fluentia 0.3.0, model en-2, --language en --min-pause 0.4". */
export function provenance({ version, model, language, fast, settings, annotations }) {
  const option = ([name, value]) => `--${name.replace(/_s$/, "").replaceAll("_", "-")} ${value}`;
  const options = [
    `--language ${language}`,
    fast && "--fast",
    ...Object.entries(settings ?? {}).map(option),
    annotations?.length && "--annotations",
  ];
  return `Fluentia ${version ?? "0.2.0"}, model ${model}, ${options.filter(Boolean).join(" ")}`;
}
