// Lays a dashboard out on Grafana's grid, and draws each panel with Grafana's own component.
import { ThemeContext, createTheme, dateTime } from '@grafana/data';
import { BigValue, GlobalStyles, PanelChrome, Table, TimeSeries } from '@grafana/ui';
import { createRoot } from 'react-dom/client';
import { panelFrames } from './frames.js';

const theme = createTheme({ colors: { mode: 'dark' } });

// In pixels.
const gap = 8;
const gridRow = 38;
const heading = 48;

function Content({ panel, frames, scene, ...size }) {
  if (frames.every((frame) => frame.length === 0)) {
    const style = { height: '100%', display: 'grid', placeItems: 'center', color: theme.colors.text.secondary };
    return <div style={style}>{panel.fieldConfig.defaults.noValue ?? 'No data'}</div>;
  }

  switch (panel.type) {
    case 'stat': {
      const field = frames[0].fields[1];
      return <BigValue {...size} {...panel.options} theme={theme} value={field.display(field.values[0])} />;
    }
    case 'table':
      return <Table {...size} data={frames[0]} initialSortBy={panel.options.sortBy} />;
    default: {
      const range = { from: dateTime(scene.from), to: dateTime(scene.to), raw: {} };
      return <TimeSeries {...size} frames={frames} timeRange={range} timeZone="utc" legend={panel.options.legend} />;
    }
  }
}

function Panel({ panel, top, frames, scene }) {
  const { x, w, h } = panel.gridPos;
  const gridColumn = (scene.width - gap) / 24;
  const place = { position: 'absolute', left: gap + x * gridColumn, top };
  if (panel.type === 'row') {
    const closed = panel.collapsed && !scene.expand;
    return <h5 style={{ ...place, marginTop: 4 }}>{`${closed ? '▸' : '▾'} ${panel.title}`}</h5>;
  }

  const size = { width: w * gridColumn - gap, height: h * gridRow - gap };
  return (
    <div style={place}>
      <PanelChrome {...size} title={panel.title} padding={panel.type === 'timeseries' ? 'md' : 'none'}>
        {(width, height) => <Content {...{ panel, frames, scene, width, height }} />}
      </PanelChrome>
    </div>
  );
}

function Heading({ scene }) {
  const shown = scene.dashboard.templating.list.filter((variable) => variable.type === 'query' && !variable.hide);
  const text = (value) => (value === '.*' ? 'All' : value || 'None');
  return (
    <div style={{ display: 'flex', gap: 24, alignItems: 'baseline', padding: gap }}>
      <h3>{scene.dashboard.title}</h3>
      {shown.map(({ name, label }) => (
        <span key={name}>{`${label ?? name}: ${text(scene.variables[name])}`}</span>
      ))}
    </div>
  );
}

// Returns the height of what it drew.
window.drawDashboard = async (scene) => {
  const panels = scene.dashboard.panels.flatMap((panel) => [panel, ...((scene.expand && panel.panels) || [])]);
  const drawn = [];
  let bottom = heading;
  let origin; // of the grid. Each row moves up to what is above it
  for (const panel of panels) {
    const { y, h } = panel.gridPos;
    if (panel.type === 'row') {
      origin = bottom - y * gridRow;
    }
    const top = origin + y * gridRow;
    bottom = Math.max(bottom, top + h * gridRow);
    const frames = panel.targets && (await panelFrames(panel, scene, theme));
    drawn.push(<Panel key={panel.id} {...{ panel, top, frames, scene }} />);
  }

  createRoot(document.querySelector('main')).render(
    <ThemeContext.Provider value={theme}>
      <GlobalStyles />
      <Heading scene={scene} />
      {drawn}
    </ThemeContext.Provider>,
  );
  return bottom;
};
