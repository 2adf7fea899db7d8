// Checks the chart's dashboards against Grafana's schema, by having TypeScript compile each as a value of its types.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import ts from 'typescript';

const folder = `${import.meta.dirname}/../../helm/gpu-exporter/dashboards`;
const read = (name) => readFileSync(`${folder}/${name}`, 'utf8');

const options = { strict: true, skipLibCheck: true, types: [], lib: ['lib.es5.d.ts'] };

// Returns the compiler's complaints.
function faults(json) {
  const path = `${import.meta.dirname}/checked.ts`;
  const source = `import { Dashboard } from './schema'; const dashboard: Dashboard = ${json};`;
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === path ? source : ts.sys.readFile(name));
  return ts.formatDiagnostics(ts.getPreEmitDiagnostics(ts.createProgram([path], options, host)), host);
}

for (const name of readdirSync(folder)) {
  test(`${name} fits the schema`, () => assert.equal(faults(read(name)), ''));
}

const spoilt = [
  ['an empty enum of a graph', '"mode": "multi"', '"mode": ""', /'""' is not assignable/],
  ['a bad enum of a figure', '"orientation": "auto"', '"orientation": "upright"', /'"upright"' is not assignable/],
  ["a bad enum of a table's column", '"type": "gauge"', '"type": "dial"', /'"dial"' is not assignable/],
  ['a setting that is not known', '"keepTime": true', '"keepTime": true, "placement": "inControlsMenu"', /placement/],
];
for (const [what, good, bad, complaint] of spoilt) {
  test(`the check refuses ${what}`, () => assert.match(faults(read('fleet.json').replace(good, bad)), complaint));
}
