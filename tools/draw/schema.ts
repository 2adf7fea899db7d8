// Grafana's types for a dashboard, joined with those of the three kinds of panel that ours have.
import * as grafana from '@grafana/schema';
import * as stat from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
import * as table from '@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen';
import * as graph from '@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen';

// JSON has strings where the types have enums.
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

type With<T, Changes> = Omit<T, keyof Changes> & Changes;

// The schema leaves the value of an override open. Here it has the type of the setting that it overrides.
type Property<Settings, Prefix extends string> = {
  [K in keyof Settings & string]: { id: `${Prefix}${K}`; value?: Settings[K] };
}[keyof Settings & string];

type Override<Custom> = {
  matcher: grafana.MatcherConfig;
  properties: Array<Property<grafana.FieldConfig, ''> | Property<Custom, 'custom.'>>;
};

type PanelOf<Type, Options, Custom> = With<
  grafana.Panel,
  {
    type: Type;
    options: Options;
    fieldConfig: { defaults: grafana.FieldConfig<Partial<Custom>>; overrides: Array<Override<Custom>> };
  }
>;

type Panel =
  | PanelOf<'timeseries', graph.Options, graph.FieldConfig>
  | PanelOf<'stat', stat.Options, {}>
  | PanelOf<'table', table.Options, table.FieldConfig>;

type Row = With<grafana.RowPanel, { panels: Panel[] }>;

export type Dashboard = Json<With<grafana.Dashboard, { panels: Array<Panel | Row> }>>;
