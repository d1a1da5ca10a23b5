# Runs stackprof in each Ruby process, and writes its samples as folded stacks.
module ProfhintStackprof
  RECORDING = ENV["PROFHINT_RECORDING"]
  MICROSECONDS_A_SAMPLE = 1000

  class << self
    def start
      @process = Process.pid
      StackProf.start(mode: :wall, interval: MICROSECONDS_A_SAMPLE, raw: true)
    end

    def save
      return unless @process == Process.pid && StackProf.stop

      name = "#{Process.pid}-#{Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)}"
      File.write(File.join(RECORDING, name), folded(StackProf.results).join)
      File.rename(File.join(RECORDING, name), File.join(RECORDING, "profiles", name))
    rescue StandardError
      # The recording is over and this process has outlived it, or the disk is full.
    end

    private

    # `raw` is a list of: a depth, so many frames, and their count. Since 0.2.26 `raw_lines` is
    # laid out alike. The timer's signals merge while the process has no core, so each sample is
    # weighed by the time since the one before.
    def folded(results)
      raw, all_lines, frames = results.values_at(:raw, :raw_lines, :frames)
      rows, at, gaps, owed = [], 0, results[:raw_timestamp_deltas] || [], 0.0
      while raw && (depth = raw[at])
        stack, count = raw[at + 1, depth].map { |id| frames[id] }, raw[at + depth + 1]
        lines = all_lines ? all_lines[at + 1, depth] : []
        counts = all_lines || depth.zero? ? { nil => count } : own_lines(stack.last, count)
        weight = gaps.shift(count).sum.fdiv(count * MICROSECONDS_A_SAMPLE)
        # The collector misses no tick. A gap before its sample is that of a call which got none.
        if weight > 2 && stack.first&.fetch(:name) == "(garbage collection)"
          rows << "[unknown] #{((weight - 1) * count).round}\n"
          weight = 1
        end
        counts.each do |line, part|
          whole, owed = (owed + part * weight).divmod(1)
          rows << row(stack, line ? [*[0] * (depth - 1), line] : lines, whole)
        end
        at += depth + 2
      end
      rows
    end

    # Before 0.2.26 a method's lines are only counted in all, so each sample takes one at random.
    def own_lines(frame, count)
      frame[:left] ||= (frame[:lines] || {}).flat_map { |line, (_, own)| [line] * own }.shuffle(random: Random.new(1))
      frame[:left].pop(count).tally.tap { |lines| lines[0] = lines.fetch(0, 0) + count - lines.values.sum }
    end

    def row(stack, lines, count)
      frames = stack.zip(lines).map do |frame, line|
        name, file = frame[:name].to_s.b, frame[:file].to_s.b
        name += " (".b + file + ":#{line.to_i})" unless file.empty? || file == "<cfunc>"
        name.tr(";\n", ": ")
      end
      count.zero? ? "" : frames.join(";") + " #{count}\n"
    end
  end

  # These end the program with no `at_exit`. After `exec`, the timer would also kill the next one.
  module BeforeLeaving
    def exec(*arguments, **options)
      ProfhintStackprof.save
      super
    ensure
      ProfhintStackprof.start
    end

    def exit!(*arguments)
      ProfhintStackprof.save
      super
    end
  end

  module BareLeaving
    private def exec(*arguments, **options)
      Kernel.exec(*arguments, **options)
    end

    private def exit!(*arguments)
      Kernel.exit!(*arguments)
    end
  end

  module AfterFork
    def _fork
      super.tap do |child|
        next unless child.zero?

        StackProf.stop
        StackProf.results
        ProfhintStackprof.start
      end
    end

    # It forks without `_fork`.
    def daemon(*arguments)
      ProfhintStackprof.save
      super
    ensure
      ProfhintStackprof.start
    end
  end
end

begin
  # By its path, since Bundler hides a gem that the Gemfile does not name.
  require File.read(File.join(ProfhintStackprof::RECORDING, "library"))
  [Kernel, Process].each { |owner| owner.singleton_class.prepend(ProfhintStackprof::BeforeLeaving) }
  Object.include(ProfhintStackprof::BareLeaving)
  Process.singleton_class.prepend(ProfhintStackprof::AfterFork) if Process.respond_to?(:_fork)
  at_exit { ProfhintStackprof.save }
  ProfhintStackprof.start
rescue LoadError, StandardError
  # This is another Ruby than the one that has stackprof, or the recording is over.
end
