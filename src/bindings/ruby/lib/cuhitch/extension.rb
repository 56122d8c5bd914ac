# frozen_string_literal: true

require "rbconfig"

module Cuhitch
  # The optional C extension, which makes a launch faster. Each release of Ruby needs its own.
  module Extension
    RELEASES = "#{VERSION}-ruby-#{RbConfig::CONFIG["ruby_version"]}".freeze
    FEATURE = "cuhitch/built/extension-#{RELEASES}/launch.#{RbConfig::CONFIG["DLEXT"]}".freeze
    EXTCONF = File.expand_path("../../ext/launch/extconf.rb", __dir__)
    NEEDS = "The extension needs Ruby's headers, a C compiler and make. " \
            "On Debian: apt install ruby-dev gcc make"

    class << self
      def loaded? = @loaded == true

      # A plain `require` that fails would search every installed gem.
      def load
        _, path = $LOAD_PATH.resolve_feature_path(FEATURE)
        @loaded = !path.nil? && (require(path) || true)
      rescue LoadError
        nil
      end

      # Builds it into a folder of the load path, and says whether that worked.
      def build(top, headers)
        require "fileutils"
        require "tmpdir"
        Dir.mktmpdir do |chdir|
          made = system(RbConfig.ruby, EXTCONF, headers, chdir:) && system("make", chdir:)
          next false unless made

          FileUtils.mkdir_p(File.dirname(target = File.join(top, FEATURE)))
          FileUtils.install(File.join(chdir, File.basename(FEATURE)), target, mode: 0o755)
          true
        end
      end
    end
  end
end
