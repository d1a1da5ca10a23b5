import js from "@eslint/js";
import ts from "typescript-eslint";

const globals = Object.fromEntries(
  [
    "process",
    "fetch",
    "performance",
    "console",
    "setTimeout",
    "URL",
    "setInterval",
    "clearInterval",
    "setImmediate",
    "queueMicrotask",
    "__dirname",
    "__filename",
  ].map((name) => [name, "readonly"]),
);

export default ts.config(
  { ignores: ["dist"] },
  js.configs.recommended,
  ts.configs.strict,
  {
    files: ["**/*.ts"],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
    },
  },
  { files: ["test/**"], languageOptions: { globals } },
  {
    // The server's hook for Node, which `scripts/test` lints from the top folder.
    files: ["**/*.cjs"],
    languageOptions: { sourceType: "commonjs", globals },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
);
