// Turns Prometheus's answers into a panel's data frames. Grafana's data source and its list of field settings are not
// among its published components, so those two are stood in for here.
import {
  FieldConfigOptionsRegistry,
  FieldType,
  applyFieldOverrides,
  createDataFrame,
  standardTransformers,
  standardTransformersRegistry,
  transformDataFrame,
} from '@grafana/data';
import { lastValueFrom } from 'rxjs';

standardTransformersRegistry.setInit(() =>
  [standardTransformers.mergeTransformer, standardTransformers.organizeFieldsTransformer].map((transformation) => ({
    id: transformation.id,
    name: transformation.name,
    transformation,
  })),
);

const standardSettings = ['unit', 'min', 'max', 'decimals', 'noValue', 'color', 'thresholds', 'mappings', 'links'];
const customSettings = [
  ...['lineWidth', 'showPoints', 'drawStyle', 'fillOpacity', 'stacking', 'axisSoftMin', 'axisSoftMax'],
  ...['width', 'minWidth', 'hidden', 'filterable', 'cellOptions'],
];
const setting = (id, path) => ({ id, path, isCustom: id !== path, process: (value) => value, shouldApply: notTime });
const notTime = (field) => field.type !== FieldType.time;
const fieldConfigRegistry = new FieldConfigOptionsRegistry(() => [
  ...standardSettings.map((path) => setting(path, path)),
  ...customSettings.map((path) => setting(`custom.${path}`, path)),
]);

// A frame for each series, with a gap at each step that has no sample.
function seriesFrames(target, answer, scene) {
  const times = [];
  for (let time = target.instant ? scene.to : scene.from; time <= scene.to; time += scene.step) {
    times.push(time);
  }

  return answer.map(({ metric, values }) => {
    const byTime = new Map(values.map(([seconds, value]) => [seconds * 1000, Number(value)]));
    const legend = target.legendFormat?.replace(/{{(\w+)}}/g, (_, label) => metric[label] ?? '');
    const points = times.map((time) => byTime.get(time) ?? null);
    return createDataFrame({
      fields: [
        { name: 'Time', type: FieldType.time, values: times },
        { name: 'Value', type: FieldType.number, values: points, config: { displayNameFromDS: legend } },
      ],
    });
  });
}

// One frame for the query, with a column for each label.
function tableFrame(valueName, answer, scene) {
  const labels = [...new Set(answer.flatMap(({ metric }) => Object.keys(metric)))].sort();
  const column = (name, type, read) => ({ name, type, values: answer.map(read) });
  return createDataFrame({
    fields: [
      column('Time', FieldType.time, () => scene.to),
      ...labels.map((label) => column(label, FieldType.string, ({ metric }) => metric[label] ?? '')),
      column(valueName, FieldType.number, ({ values }) => Number(values[0][1])),
    ],
  });
}

export async function panelFrames(panel, scene, theme) {
  const frames = panel.targets.flatMap((target, i) => {
    const answer = scene.answers[panel.id][i];
    if (target.format !== 'table') {
      return seriesFrames(target, answer, scene);
    }
    return tableFrame(panel.targets.length > 1 ? `Value #${target.refId}` : 'Value', answer, scene);
  });
  const data = await lastValueFrom(transformDataFrame(panel.transformations ?? [], frames));

  const { defaults, overrides } = panel.fieldConfig;
  const ofGraphs = panel.type === 'timeseries' && {
    color: { mode: 'palette-classic' },
    custom: { drawStyle: 'line', lineWidth: 1, showPoints: 'auto', ...defaults.custom },
  };
  const fieldConfig = { defaults: { ...defaults, ...ofGraphs }, overrides };
  const replaceVariables = (text) => text;
  return applyFieldOverrides({ data, fieldConfig, fieldConfigRegistry, replaceVariables, theme, timeZone: 'utc' });
}
