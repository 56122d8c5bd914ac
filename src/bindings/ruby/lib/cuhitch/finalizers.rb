# frozen_string_literal: true

module Cuhitch
  # Ruby runs a finalizer in whichever Ractor has collected, and ffi works only in the main one. So
  # the others put the work off, and the main one catches up in its next finalizer, allocation or
  # wait.
  #
  # What is put off is a linked list, which needs no lock: Ruby runs one finalizer at a time, so
  # one thread has the tail, and the main Ractor has the head.
  class Finalizers
    Link = Struct.new(:work, :following)

    def initialize
      @head = @tail = Link.new
    end

    # A finalizer that does the work. Another Ractor reaches this object only through it.
    def make(&work)
      link = Link.new(work)
      proc do
        next @tail = @tail.following = link unless Ractor.current == Ractor.main

        work.call
        catch_up
      end
    end

    def catch_up
      while (link = @head.following)
        Thread.handle_interrupt(Object => :never) do
          @head = link
          work = link.work
          link.work = nil
          work&.call
        end
      end
    end

    @all = new

    def self.make(&) = @all.make(&)

    def self.catch_up = @all.catch_up
  end
end
