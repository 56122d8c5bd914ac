# frozen_string_literal: true

module Cuhitch
  # A failure of cuhitch or of one of NVIDIA's libraries.
  class Error < StandardError
    # The C function that failed, such as "cuhitch_buffer_create".
    attr_reader :operation
    # The name of the code, such as "CUDA_ERROR_OUT_OF_MEMORY".
    attr_reader :name
    # Whose code it is: :self, or a library's name, such as :driver or :cublas.
    attr_reader :domain
    attr_reader :code
    # The log of the compiler, the linker or the module loader; empty if there is none.
    attr_reader :log

    def initialize(message = nil, operation: nil, name: nil, domain: nil, code: nil, log: "")
      super(message)
      @operation = operation
      @name = name
      @domain = domain
      @code = code
      @log = log
    end
  end

  # The source or the options were refused.
  class CompileError < Error; end

  # The device or the host has too little memory, even after garbage was collected.
  class OutOfMemoryError < Error; end

  # A library, a function or a device is missing.
  class NotAvailableError < Error; end

  # An object was closed, or its context was reset.
  class ClosedError < Error; end

  # The process was forked from one that had used the GPU.
  class ForkedError < Error; end

  # The device code has nothing of that name.
  class NameNotFoundError < Error; end

  # A file could not be read, written or removed.
  class FileError < Error; end

  # Turns statuses into exceptions.
  module Errors
    CLASSES = {
      argument: ArgumentError, range: RangeError, type: TypeError, compile: CompileError,
      out_of_memory: OutOfMemoryError, not_available: NotAvailableError, closed: ClosedError,
      forked: ForkedError, name_not_found: NameNotFoundError, file: FileError
    }.transform_keys(Native.group("CLASS")).freeze

    class << self
      # The exception for a call that has just failed on this thread. A signal handler may have run
      # since and failed in its turn, so the thread's last error must name this call.
      def last(operation, status, symbol: operation)
        message = text(:cuhitch_last_error_summary)
        log = text(:cuhitch_last_error_log)
        return plain(operation, status) unless message.start_with?("#{operation}:", "#{symbol}:")

        build(operation, status, message, text(:cuhitch_last_error).end_with?(log) ? log : "")
      end

      # The exception for a call that leaves no last error.
      def plain(operation, status)
        details = %i[cuhitch_status_name cuhitch_status_message].map { |name| text(name, status) }
        build(operation, status, [operation, *details].join(": "), "")
      end

      private

      def build(operation, status, message, log)
        name = text(:cuhitch_status_name, status)
        type = CLASSES.fetch(Native.function(:cuhitch_status_class).call(status), Error)
        return type.new(message) unless type <= Error

        domain = Native.group("DOMAIN").key(Native.function(:cuhitch_status_domain).call(status))
        code = Native.function(:cuhitch_status_code).call(status)
        type.new(message, operation: operation.to_s, name:, domain:, code:, log:)
      end

      # The lock is kept, so that nothing can replace the text before it is copied.
      def text(name, *status)
        @readers ||= {}
        @readers[name] ||= Native.function(name).bind([:int32] * status.size, blocking: false)
        Convert.utf8(@readers[name].call(*status))
      end
    end
  end
end
