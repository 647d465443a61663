// Bundles src/ into dist/, which is committed so that building Chronicle needs no Node.
//   node build.mjs [FOLDER]   writes the assets
//   node build.mjs --check    fails if dist/ is not what the source gives
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL(".", import.meta.url));
/** @param {string} path */
const read = (path) => readFileSync(join(root, path));

/**
 * Each widget holds one large library, and is fetched by the first page that shows it. They are
 * entry points rather than chunks, so that the server can name them.
 * @type {import("esbuild").Plugin}
 */
const widgetsApart = {
  name: "widgets-apart",
  setup(bundler) {
    bundler.onResolve({ filter: /\/widgets\// }, ({ kind, path }) =>
      kind === "dynamic-import" ? { path: `./${basename(path)}.js`, external: true } : undefined,
    );
  },
};

/**
 * The licence of every package that some bundled file comes from.
 * @param {string[]} inputs
 */
function licences(inputs) {
  const folders = inputs.flatMap(
    (path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  );
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name, version } = JSON.parse(read(`${folder}/package.json`).toString());
    const file = readdirSync(join(root, folder))
      .sort()
      .find((file) => /^licen[cs]e/i.test(file));
    if (!file) throw new Error(`${name} has no licence file`);
    const text = read(`${folder}/${file}`).toString().replaceAll("\r\n", "\n").trim();
    return `${name} ${version}\n\n${text}\n`;
  });
  return ["Chronicle's web UI includes these packages.\n", ...notices].join(
    `\n${"-".repeat(80)}\n\n`,
  );
}

const { outputFiles, metafile } = await build({
  absWorkingDir: root,
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/index.css", out: "app" },
    ...["chart", "editor", "network"].map((name) => ({ in: `src/widgets/${name}.ts`, out: name })),
  ],
  outdir: "dist",
  assetNames: "inter",
  loader: { ".woff2": "file" },
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox121", "safari17.5"],
  legalComments: "none",
  banner: { js: "/*! The licences of bundled packages are in licenses.txt. */" },
  plugins: [widgetsApart],
  metafile: true,
  write: false,
});

/** @type {Map<string, Uint8Array>} */
const assets = new Map(outputFiles.map((file) => [basename(file.path), file.contents]));
assets.set("index.html", read("src/index.html"));
assets.set("icon.svg", read("src/icon.svg"));
assets.set("licenses.txt", Buffer.from(licences(Object.keys(metafile.inputs))));

const [, , argument] = process.argv;
if (argument === "--check") {
  const names = new Set([...assets.keys(), ...readdirSync(join(root, "dist"))]);
  const stale = [...names].filter((name) => {
    const fresh = assets.get(name);
    return !fresh || !existsSync(join(root, "dist", name)) || !read(`dist/${name}`).equals(fresh);
  });
  if (stale.length > 0) {
    console.error(`dist/ does not match src/: ${stale.join(", ")}. Run ./dev web and commit it.`);
    process.exit(1);
  }
} else {
  const folder = argument ?? join(root, "dist");
  mkdirSync(folder, { recursive: true });
  for (const [name, bytes] of assets) {
    const path = join(folder, name);
    // Cargo rebuilds the server when a file is touched.
    if (!existsSync(path) || !readFileSync(path).equals(bytes)) writeFileSync(path, bytes);
  }
}
