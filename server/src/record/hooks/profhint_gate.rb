# Holds each Ruby process at profhint's gate until rbspy is attached to it.
module ProfhintGate
  RECORDING = ENV["PROFHINT_RECORDING"]
  PATIENCE = 30
  PR_SET_PTRACER = 0x59616d61
  PRCTL = { "x86_64" => 157, "aarch64" => 167 }[RUBY_PLATFORM[/\A\w+/]]

  # Under Yama, only an ancestor may trace a process unless that names another.
  def self.allow_tracing
    return unless PRCTL && File.exist?("/proc/sys/kernel/yama/ptrace_scope")

    syscall(PRCTL, PR_SET_PTRACER, Dir.children(File.join(RECORDING, "recorder")).first.to_i, 0, 0, 0)
  end

  def self.wait
    ticket = File.join(RECORDING, "waiting", Process.pid.to_s)
    allow_tracing
    File.write(ticket, "")
    last = Time.now + PATIENCE
    sleep 0.01 while File.exist?(ticket) && Time.now < last
  rescue StandardError, NotImplementedError
    # The recording is over, and this process has outlived it.
  end

  def _fork
    super.tap { |child| ProfhintGate.wait if child.zero? }
  end
end

Process.singleton_class.prepend(ProfhintGate) if Process.respond_to?(:_fork)
ProfhintGate.wait
