// Reads a scene from main.go, draws it in Chromium with no network, and writes a PNG.
import { json } from 'node:stream/consumers';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';

const scene = await json(process.stdin);
const bundle = await build({
  entryPoints: [`${import.meta.dirname}/dashboard.jsx`],
  bundle: true,
  jsx: 'automatic',
  define: { 'process.env.NODE_ENV': '"production"', global: 'window' },
  loader: { '.ttf': 'empty' },
  outdir: 'unused', // gives the style sheet a file of its own
  write: false,
});
const output = (ending) => bundle.outputFiles.find((file) => file.path.endsWith(ending)).text;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
const page = await browser.newPage({ viewport: { width: scene.width, height: 100 } });
page.on('pageerror', (error) => {
  console.error(error);
  process.exitCode = 1;
});

// Grafana's components use localStorage, so the page needs an origin. Its icons and fonts are not in their packages.
await page.route('**', (route) => route.fulfill({ contentType: 'text/html', body: '<!doctype html><main></main>' }));
await page.goto('http://localhost/');
await page.addStyleTag({ content: output('.css') });
await page.addScriptTag({ content: output('.js') });

const height = await page.evaluate((scene) => window.drawDashboard(scene), scene);
await page.setViewportSize({ width: scene.width, height: scene.height || height });
await page.waitForTimeout(2000); // the graphs measure their legends first, and do not say when they are done
process.stdout.write(await page.screenshot());
await browser.close();
