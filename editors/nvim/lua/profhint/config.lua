---@class profhint.Options
---@field server? string The program to run.
---@field filetypes? string[] The buffers to attach to.
---@field heat? boolean Colour the background of costed lines.
---@field lenses? boolean
---@field record_lens? boolean Mark what `:Profhint record` can run.
---@field settings? table<string, any> The keys of profhint.toml.

local M = {}

---@type profhint.Options
M.defaults = {
  filetypes = vim.split(
    'asm c cpp cs cuda d fortran go haskell java javascript javascriptreact julia kotlin lua nim objc objcpp '
      .. 'ocaml php python ruby rust scala swift typescript typescriptreact zig',
    ' '
  ),
  heat = true,
  lenses = true,
  record_lens = true,
  settings = {},
}

---@return profhint.Options
function M.get()
  return vim.tbl_extend(
    'force',
    M.defaults,
    type(vim.g.profhint) == 'table' and vim.g.profhint or {}
  )
end

M.install_advice = 'Run `cargo build --release --locked` in the profhint checkout, '
  .. 'or put `profhint` on PATH, or set `vim.g.profhint = { server = PATH }`.'

---The user's choice, else a build in the plugin's own checkout, else one that is installed.
---@return string?
function M.server()
  local checkout = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h:h:h:h')
  local chosen = M.get().server
  local candidates = chosen and { chosen }
    or { checkout .. '/target/release/profhint', 'profhint', '~/.cargo/bin/profhint' }
  for _, candidate in ipairs(candidates) do
    local path = vim.fn.exepath(vim.fs.normalize(candidate))
    if path ~= '' then
      return path
    end
  end
end

return M
