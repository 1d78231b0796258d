// The deliberate bugs, and the test that must catch each.

#ifndef MGPU_CONFORMANCE_BROKEN_BUGS_H_
#define MGPU_CONFORMANCE_BROKEN_BUGS_H_

// X(bug, test, how the test fails): by a wrong result or an early return
// (kWrong), or by a wait that never ends (kHangs).
#define MGPU_BUGS(X)                                                           \
  X(FillsOvertakeKernels, "S1.CopiesAndFillsKeepTheirPlaceAmongKernels",       \
    kWrong)                                                                    \
  X(ArgumentsAreReadLate, "S2.ArgumentsAreCopiedDuringTheCall", kWrong)        \
  X(SynchronizeDoesNothing, "S3.WaitsForQueuedWork", kWrong)                   \
  X(SynchronizeSkipsWaits, "S3.WaitsForWhatTheStreamWaitsFor", kWrong)         \
  X(AllStreamsShareOneQueue, "S4.AHeldStreamDoesNotStopAnother", kHangs)       \
  X(DestroyCancelsWork, "S5.QueuedWorkStillRuns", kWrong)                      \
  X(DestroyWaits, "S5.NeitherTheHostNorANewStreamWaits", kHangs)               \
  X(BusyStreamsAreReused, "S5.NeitherTheHostNorANewStreamWaits", kHangs)       \
  X(RecordMissesWaits, "E1.HoldsTheStreamsWaits", kWrong)                      \
  X(RecordTakesInLaterWork, "E1.LeavesOutLaterWork", kHangs)                   \
  X(WaitDoesNothing, "E2.LaterWorkWaitsAndTheHostDoesNot", kWrong)             \
  X(WaitBlocksTheHost, "E2.LaterWorkWaitsAndTheHostDoesNot", kHangs)           \
  X(CompletionIsOffByOneSlot, "E3.WaitsForTheLastRecordedOperation", kWrong)   \
  X(EventSynchronizeDrainsTheStream, "E3.DoesNotWaitForLaterWork", kHangs)     \
  X(SecondRecordIsIgnored, "E4.TheNewWorkIsHeld", kWrong)                      \
  X(WaitSeesALaterRecord, "E4.AQueuedWaitKeepsTheOldWork", kWrong)             \
  X(UnrecordedEventsBlock, "E5.NeitherTheHostNorAStreamWaits", kHangs)         \
  X(PendingEventsAreReused, "E5.ANewEventInheritsNothingFromADestroyedOne",    \
    kHangs)                                                                    \
  X(EventDestroyDropsWaits, "E6.AWaitOutlivesItsEvent", kWrong)                \
  X(StreamDestroyCompletesEvents, "E6.AnEventOutlivesItsStream", kWrong)       \
  X(NoCycleCheck, "E7.TheHostDoesNotWaitForTheSlotsNextUse", kHangs)           \
  X(FreeComesEarly, "M1.QueuedWorkKeepsItsMemory", kWrong)                     \
  X(UploadsReadDuringTheCall, "M2.FromRegisteredMemory", kWrong)               \
  X(DownloadsRunDuringTheCall, "M2.ToRegisteredMemory", kWrong)                \
  X(UnloadCancelsKernels, "M3.AQueuedKernelStillRuns", kWrong)                 \
  X(EventsBelongToOneThread, "T1.HandlesPassBetweenThreads", kWrong)           \
  X(WorkersStartOnDevice0, "T2.AWorkerThatChoseNoneHasTheMainThreads", kWrong) \
  X(AChoiceMovesAllThreads, "T2.AWorkersChoiceIsItsAlone", kWrong)             \
  X(PostActionsRunTwice, "Slot.APostActionRunsOnce", kWrong)                   \
  X(PostActionsRunBackwards, "Slot.PostActionsRunInOrder", kWrong)             \
  X(TheLastPostActionIsLeftOut, "Slot.AnEventRunsThePostActionOfItsOwnSlot",   \
    kWrong)                                                                    \
  X(GlobalsSurviveAReload, "Abi.AReloadedModulesGlobalsStartAfresh", kWrong)

namespace mgpu::conformance {

enum class Bug {
  kNone,
#define MGPU_ENUMERATE(bug, test, failure) k##bug,
  MGPU_BUGS(MGPU_ENUMERATE)
#undef MGPU_ENUMERATE
};

// The variable that names the one bug that the runtime is to have.
inline constexpr const char* kBugVariable = "BROKEN_RUNTIME_BUG";

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_BROKEN_BUGS_H_
