local M = {}

M.repository = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h:h:h')
M.server = M.repository .. '/target/release/profhint'
M.messages = {}

vim.notify = function(text)
  table.insert(M.messages, text)
end

function M.run(command, folder)
  local result = vim.system(command, { cwd = folder, text = true }):wait()
  assert(result.code == 0, result.stderr)
end

function M.project(profile)
  local root = vim.fn.tempname()
  vim.fn.mkdir(root .. '/src', 'p')
  M.run({ 'cp', '-R', M.repository .. '/fixtures/src/c', root .. '/src/' })
  if profile then
    M.run({
      'cp',
      M.repository .. '/fixtures/profiles/callgrind/' .. profile,
      root .. '/callgrind.out.4242',
    })
  end
  vim.fn.chdir(root)
  return root
end

-- The virtual text on and above a line, from every namespace.
function M.drawn(line)
  vim.cmd('redraw!')
  local texts = {}
  for _, mark in
    ipairs(
      vim.api.nvim_buf_get_extmarks(0, -1, { line - 1, 0 }, { line - 1, -1 }, { details = true })
    )
  do
    for _, chunks in ipairs({ mark[4].virt_text or {}, unpack(mark[4].virt_lines or {}) }) do
      for _, chunk in ipairs(chunks) do
        table.insert(texts, chunk[1])
      end
    end
  end
  return table.concat(texts, ' ')
end

function M.wait_for(pattern, read, ...)
  local arguments = { ... }
  local found = vim.wait(120000, function()
    return read(unpack(arguments)):find(pattern) ~= nil
  end, 50)
  assert(
    found,
    ('wanted %s, got: %s\n%s'):format(pattern, read(...), table.concat(M.messages, '\n'))
  )
end

function M.floating_text()
  local window = vim.b.lsp_floating_preview
  return window
      and table.concat(
        vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false),
        '\n'
      )
    or ''
end

function M.terminal_text()
  local buffer = vim.iter(vim.api.nvim_list_bufs()):find(function(one)
    return vim.bo[one].buftype == 'terminal'
  end)
  return buffer and table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n') or ''
end

function M.hover(line, column)
  vim.api.nvim_win_set_cursor(0, { line, column })
  vim.lsp.buf.hover()
  M.wait_for('From', M.floating_text)
  local shown = M.floating_text()
  vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)
  return shown
end

-- Runs a command, and picks the first item that matches. Returns the labels that were offered.
function M.pick(command, pattern)
  local labels
  vim.ui.select = function(items, options, on_choice)
    labels = vim.tbl_map(options.format_item, items)
    on_choice(vim.iter(items):find(function(item)
      return options.format_item(item):find(pattern) ~= nil
    end))
  end
  vim.cmd(command)
  M.wait_for(pattern, function()
    return table.concat(labels or {}, '\n')
  end)
  return labels
end

function M.last_message()
  return M.messages[#M.messages] or ''
end

function M.place()
  return vim.fn.expand('%:p') .. ':' .. vim.fn.line('.')
end

-- As the README's install lines do.
function M.load_plugin()
  vim.opt.runtimepath:append(M.repository .. '/editors/nvim')
  vim.cmd.runtime('plugin/profhint.lua')
end

return M
