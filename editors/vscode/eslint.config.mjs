import js from "@eslint/js";
import ts from "typescript-eslint";

const globals = Object.fromEntries(
  ["process", "fetch", "console", "setTimeout", "URL"].map((name) => [name, "readonly"]),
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
);
