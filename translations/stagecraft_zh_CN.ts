<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN">
<context>
    <name>Diagnosis</name>
    <message>
        <source>All times are estimated from a data sheet. Nothing was measured.</source>
        <translation>所有时间均根据规格表估算，未经实测。</translation>
    </message>
    <message numerus="yes">
        <source>Use %n micro-batch(es)</source>
        <translation>
            <numerusform>使用 %n 个微批次</numerusform>
        </translation>
    </message>
    <message>
        <source>Use the schedule %1</source>
        <translation>使用 %1 调度</translation>
    </message>
    <message>
        <source>Plan anew</source>
        <translation>全部重新规划</translation>
    </message>
    <message>
        <source>Recompute in every stage</source>
        <translation>所有阶段都重计算</translation>
    </message>
    <message>
        <source>Stop recomputing</source>
        <translation>停用重计算</translation>
    </message>
    <message>
        <source>Balance the stages</source>
        <translation>均衡各阶段</translation>
    </message>
    <message>
        <source>Recompute on device %1</source>
        <translation>在设备 %1 上重计算</translation>
    </message>
    <message>
        <source>Device %1 needs %2 of memory, over the limit of %3.</source>
        <translation>设备 %1 需要 %2 内存，超过了 %3 的上限。</translation>
    </message>
    <message numerus="yes">
        <source>BatchNorm takes its statistics from %n sample(s), the size of a micro-batch. Under %1, accuracy may suffer.</source>
        <translation>
            <numerusform>BatchNorm 的统计量只来自一个微批次的 %n 个样本。少于 %1 个时，准确率可能下降。</numerusform>
        </translation>
    </message>
    <message>
        <source>Samples meet in the node “%1”, but only within a micro-batch, so the loss is not that of the whole batch.</source>
        <translation>样本在节点“%1”处相互作用，但仅限于同一微批次内，因此该损失不等于整个批次的损失。</translation>
    </message>
    <message>
        <source>The estimate does not know the cost of %1, so the step may take longer.</source>
        <translation>估算不知道 %1 的开销，因此每步可能耗时更长。</translation>
    </message>
    <message numerus="yes">
        <source>Use %n device(s)</source>
        <translation>
            <numerusform>使用 %n 个设备</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%1 devices share %n core(s), so they cannot all run at once.</source>
        <translation>
            <numerusform>%1 个设备共用 %n 个核心，无法全部同时运行。</numerusform>
        </translation>
    </message>
    <message>
        <source>The plan uses only %1 of the %2 devices.</source>
        <translation>方案只用到 %2 个设备中的 %1 个。</translation>
    </message>
    <message>
        <source>Only %1 of %2 replicas get a micro-batch.</source>
        <translation>%2 个副本中只有 %1 个分到微批次。</translation>
    </message>
    <message>
        <source>Unpin and balance</source>
        <translation>取消固定并均衡</translation>
    </message>
    <message>
        <source>Stage %1 has the largest load. Uneven loads cost %2 of the step.</source>
        <translation>阶段 %1 的负载最大。负载不均占用了每步的 %2。</translation>
    </message>
    <message>
        <source>Stages wait for each other: the bubble takes %1 of the step.</source>
        <translation>各阶段相互等待：气泡占每步的 %1。</translation>
    </message>
    <message>
        <source>Most bytes cross between stages %1 and %2. Transfers hold up %3 of the step.</source>
        <translation>阶段 %1 与 %2 之间传输的数据最多。传输占用了每步的 %3。</translation>
    </message>
    <message>
        <source>Reducing gradients holds up %1 of the step.</source>
        <translation>梯度归约占用了每步的 %1。</translation>
    </message>
    <message>
        <source>Overlap the reductions</source>
        <translation>让归约与计算重叠</translation>
    </message>
    <message>
        <source>Add a sync stream</source>
        <translation>增加一条同步流</translation>
    </message>
    <message>
        <source>Updating the weights takes %1 of the step. A larger batch would need fewer updates.</source>
        <translation>更新权重占每步的 %1。增大批次可减少更新次数。</translation>
    </message>
    <message>
        <source>The devices wait for data during %1 of the step.</source>
        <translation>每步有 %1 的时间设备在等待数据。</translation>
    </message>
    <message>
        <source>Recomputation saves memory by running forward passes twice.</source>
        <translation>重计算以执行两次前向传播为代价节省内存。</translation>
    </message>
</context>
<context>
    <name>GraphPainter</name>
    <message>
        <source>Stage %1</source>
        <translation>阶段 %1</translation>
    </message>
</context>
<context>
    <name>Launch</name>
    <message>
        <source>%1 cannot be started: %2. Check the launcher on the Recipe page.</source>
        <translation>无法启动 %1：%2。请检查“配置”页中的启动器。</translation>
    </message>
</context>
<context>
    <name>Launcher</name>
    <message>
        <source>The launcher “%1” is not one plain command. Check its quotes, or put it in a script.</source>
        <translation>启动器“%1”不是一条简单命令。请检查引号，或把它写进脚本。</translation>
    </message>
</context>
<context>
    <name>Lesson</name>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Stages</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Replicas</source>
        <translation>副本</translation>
    </message>
    <message>
        <source>Batch</source>
        <translation>批次大小</translation>
    </message>
    <message>
        <source>Micro-batches</source>
        <translation>微批次数</translation>
    </message>
    <message>
        <source>Schedule</source>
        <translation>调度</translation>
    </message>
    <message>
        <source>Machine</source>
        <translation>机器</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Bandwidth</source>
        <translation>带宽</translation>
    </message>
    <message>
        <source>Speeds</source>
        <translation>相对速度</translation>
    </message>
    <message>
        <source>Stage streams</source>
        <translation>阶段流</translation>
    </message>
    <message>
        <source>Sync streams</source>
        <translation>同步流</translation>
    </message>
    <message>
        <source>Precision</source>
        <translation>精度</translation>
    </message>
    <message>
        <source>Overlap reductions</source>
        <translation>归约与计算重叠</translation>
    </message>
    <message>
        <source>Streams</source>
        <translation>流</translation>
    </message>
    <message>
        <source>Recompute</source>
        <translation>重计算</translation>
    </message>
</context>
<context>
    <name>Lessons</name>
    <message>
        <source>The formula takes the stages to be equal. Here one has more layers than another, and the fullest device counts.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>公式假定各阶段大小相同。现在各阶段的层数不同，峰值取决于最满的那台设备。</translation>
    </message>
    <message>
        <source>Raise &lt;b&gt;Stages&lt;/b&gt; on the left, or double-click between two layers of the graph. Watch the &lt;b&gt;Memory&lt;/b&gt; bars.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>调高左侧的&lt;b&gt;阶段&lt;/b&gt;数，或在图中两层之间双击。留意&lt;b&gt;内存&lt;/b&gt;条的变化。</translation>
    </message>
    <message>
        <source>Each layer needs just over 3 GiB, so a device has room for two.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>每层需要 3 GiB 多一点，所以一台设备只放得下两层。</translation>
    </message>
    <message>
        <source>Training with Adam keeps four numbers for each weight: the weight, its gradient and two averages. The forward pass also saves its &lt;i&gt;activations&lt;/i&gt; for the backward pass.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>用 Adam 训练时，每个权重要保存四个数：权重本身、梯度和两个滑动平均。前向传播还要把&lt;b&gt;激活值&lt;/b&gt;留给反向传播。</translation>
    </message>
    <message>
        <source>If that is too much for one device, cut the model into &lt;i&gt;stages&lt;/i&gt; and give each a device.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>如果一台设备放不下，就把模型切成若干&lt;b&gt;阶段&lt;/b&gt;，每个阶段各用一台设备。</translation>
    </message>
    <message>
        <source>What training keeps in memory</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>训练时内存里有什么</translation>
    </message>
    <message>
        <source>It fits, but the step is no faster. The timeline shows why: while one device works, three wait. The next lesson puts them to work.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>放得下了，但一步并没有变快。时间线给出了原因：一台设备工作时，其余三台都在等待。下一课就让它们都忙起来。</translation>
    </message>
    <message>
        <source>You have four devices of 8 GiB, and only one is in use. Make the model fit.</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>你有四台 8 GiB 的设备，目前只用了一台。请让模型放得下。</translation>
    </message>
    <message>
        <source>Why split a model</source>
        <extracomment>01-why-split.json</extracomment>
        <translation>为什么要切分模型</translation>
    </message>
    <message>
        <source>The formula needs equal stages and equal micro-batches. Either a boundary has moved, or M does not divide the batch.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>公式要求各阶段相同、各微批次也相同。现在要么边界移动过，要么 M 不能整除批次大小。</translation>
    </message>
    <message>
        <source>Raise &lt;b&gt;Micro-batches&lt;/b&gt; on the left, and watch the gaps in the timeline shrink.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>调高左侧的&lt;b&gt;微批次数&lt;/b&gt;，观察时间线上的空隙如何缩小。</translation>
    </message>
    <message>
        <source>Solve 3 / (M + 3) ≤ 20% for M. Do not go far beyond that: every pass has a fixed cost, however few samples it has.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>由 3 / (M + 3) ≤ 20% 解出 M。不要超出太多：无论样本多少，每次传播都有固定开销。</translation>
    </message>
    <message>
        <source>Divide the batch into &lt;i&gt;micro-batches&lt;/i&gt;, and a stage can start on the second while the next stage works on the first.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>把一个批次分成多个&lt;b&gt;微批次&lt;/b&gt;，下一阶段处理第一个时，本阶段就可以开始处理第二个。</translation>
    </message>
    <message>
        <source>Devices still wait while the pipeline fills and drains. That idle share of the step is the &lt;i&gt;bubble&lt;/i&gt;. The play button above the timeline shows it happen.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>流水线填充和排空时，设备仍要等待。这部分空闲在一步中所占的比例就是&lt;b&gt;气泡&lt;/b&gt;。单击时间线上方的播放按钮，可以看到整个过程。</translation>
    </message>
    <message>
        <source>Keeping every device busy</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>让每台设备都忙起来</translation>
    </message>
    <message>
        <source>A few micro-batches per device remove most of the bubble. More is not always better: try 120. The bubble all but vanishes, yet the step takes twice as long, because every pass has a fixed cost.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>每台设备分到几个微批次，就能消除大部分气泡。但并非越多越好：试试 120。气泡几乎消失，一步的时间却翻了一倍，因为每次传播都有固定开销。</translation>
    </message>
    <message>
        <source>Choose the number of micro-batches so that the bubble is small and the step is short.</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>选择微批次的数量，使气泡小、一步的时间也短。</translation>
    </message>
    <message>
        <source>Micro-batches and the bubble</source>
        <extracomment>02-bubble.json</extracomment>
        <translation>微批次与气泡</translation>
    </message>
    <message>
        <source>The formula needs equal stages and equal micro-batches, and no recomputation.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>公式要求各阶段相同、各微批次相同，并且不使用重计算。</translation>
    </message>
    <message>
        <source>&lt;b&gt;Recompute&lt;/b&gt; in the stage table saves memory, but runs every forward pass twice. Fewer micro-batches are only larger ones.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>阶段表中的&lt;b&gt;重计算&lt;/b&gt;能省内存，但每次前向传播要做两遍。减少微批次只会让每个微批次更大。</translation>
    </message>
    <message>
        <source>Change the order of the passes: set &lt;b&gt;Schedule&lt;/b&gt; to 1f1b, and watch the memory curves in the timeline.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>改变传播的顺序：把&lt;b&gt;调度&lt;/b&gt;设为 1f1b，并观察时间线中的内存曲线。</translation>
    </message>
    <message>
        <source>A micro-batch holds its activations from its forward pass to its backward pass. &lt;i&gt;GPipe&lt;/i&gt; runs all forward passes first, so it holds all micro-batches at once.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>一个微批次从前向传播起到反向传播止，一直占用着激活值。&lt;b&gt;GPipe&lt;/b&gt; 先做完所有前向传播，因此要同时保存全部微批次。</translation>
    </message>
    <message>
        <source>&lt;i&gt;1F1B&lt;/i&gt; takes one forward and one backward pass in turn, and frees memory as it goes.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>&lt;b&gt;1F1B&lt;/b&gt; 交替进行一次前向和一次反向传播，边算边释放内存。</translation>
    </message>
    <message>
        <source>The same time in far less memory</source>
        <extracomment>03-memory.json</extracomment>
        <translation>时间不变，内存大减</translation>
    </message>
    <message>
        <source>1F1B has the same bubble as GPipe, but a stage holds at most S micro-batches, however many there are. The first stage holds the most and the last only one: compare their memory bars.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>1F1B 的气泡与 GPipe 相同，但无论有多少微批次，一个阶段最多只保存 S 个。第一个阶段保存得最多，最后一个只保存一个：比较一下它们的内存条。</translation>
    </message>
    <message>
        <source>This plan runs out of memory. Make it fit without slowing the step.</source>
        <extracomment>03-memory.json</extracomment>
        <translation>这个方案内存不够用。请让它放得下，同时不让一步变慢。</translation>
    </message>
    <message>
        <source>GPipe against 1F1B</source>
        <extracomment>03-memory.json</extracomment>
        <translation>GPipe 与 1F1B</translation>
    </message>
    <message>
        <source>The formula is for equal micro-batches under GPipe, with transfers that take no time.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>公式适用于 GPipe 调度下相同的微批次，且传输不耗时。</translation>
    </message>
    <message>
        <source>Compare the &lt;b&gt;Load&lt;/b&gt; bars in the stage table. Above the graph, switch from &lt;b&gt;Stages&lt;/b&gt; to &lt;b&gt;Time&lt;/b&gt; to see the costly layers.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>比较阶段表中的&lt;b&gt;负载&lt;/b&gt;条。在图的上方把&lt;b&gt;阶段&lt;/b&gt;切换为&lt;b&gt;时间&lt;/b&gt;，就能看出哪些层开销大。</translation>
    </message>
    <message>
        <source>The layers take 54 ms in all, so aim for 18 ms a stage. Both boundaries have to move left.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>各层共需 54 ms，所以目标是每个阶段 18 ms。两条边界都要向左移。</translation>
    </message>
    <message>
        <source>The first micro-batch has to pass through the whole model. Each of the others follows one beat later, and the beat is the time of the slowest stage.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>第一个微批次要走完整个模型。其余的每隔一拍跟上一个，而这一拍就是最慢阶段的耗时。</translation>
    </message>
    <message>
        <source>Layers differ in cost, so equal numbers of layers do not make equal stages.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>各层的开销不同，所以层数相等并不意味着阶段均衡。</translation>
    </message>
    <message>
        <source>The slowest stage sets the pace</source>
        <extracomment>04-balance.json</extracomment>
        <translation>最慢的阶段决定节奏</translation>
    </message>
    <message>
        <source>A millisecond in the slowest stage is paid once for every micro-batch. On a real model, &lt;b&gt;Balance&lt;/b&gt; finds such cuts for you; the &lt;b&gt;Cuts&lt;/b&gt; tab shows how.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>最慢阶段多花的每一毫秒，每个微批次都要付出一次。对于真实的模型，&lt;b&gt;均衡&lt;/b&gt;会替你找到这样的切分；&lt;b&gt;切分&lt;/b&gt;页展示了它的做法。</translation>
    </message>
    <message>
        <source>Drag the two boundaries in the graph until no stage holds up the others.</source>
        <extracomment>04-balance.json</extracomment>
        <translation>拖动图中的两条边界，直到没有哪个阶段拖累其他阶段。</translation>
    </message>
    <message>
        <source>Balancing stages</source>
        <extracomment>04-balance.json</extracomment>
        <translation>均衡各阶段</translation>
    </message>
    <message>
        <source>The formula is for equal micro-batches, and for messages that each have the link to themselves.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>公式适用于相同的微批次，且每条消息独占链路。</translation>
    </message>
    <message>
        <source>The edges show the sizes of the tensors. Click the boundary to list those that cross it.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>边上标有张量的大小。单击边界可列出跨过它的张量。</translation>
    </message>
    <message>
        <source>Cut each branch where its tensor is smallest: drag upper2 into stage 0 and lower2 into stage 1.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>在每条分支张量最小的地方切开：把 upper2 拖入阶段 0，把 lower2 拖入阶段 1。</translation>
    </message>
    <message>
        <source>Each branch of a graph can be cut in a place of its own. The last nodes before the cut form an &lt;i&gt;antichain&lt;/i&gt;: none depends on another.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>图的每条分支都可以在各自的位置切开。切分之前的最后那些节点构成一条&lt;b&gt;反链&lt;/b&gt;：它们互不依赖。</translation>
    </message>
    <message>
        <source>Every tensor that is read beyond the cut is sent, and its gradient comes back. That includes a &lt;i&gt;skip connection&lt;/i&gt;, like the one from stem to add.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>凡是在切分之后被读取的张量都要发送，其梯度还要传回。&lt;b&gt;跳跃连接&lt;/b&gt;也不例外，例如从 stem 到 add 的那条。</translation>
    </message>
    <message>
        <source>Where to cut a graph with branches</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>带分支的图该在哪里切</translation>
    </message>
    <message>
        <source>The antichain is {upper2, lower1}, yet three tensors cross: the skip connection adds the output of stem, which is now most of what is sent. The &lt;b&gt;Cuts&lt;/b&gt; tab shows all the cuts of this graph.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>反链是 {upper2, lower1}，跨过边界的却有三个张量：跳跃连接带上了 stem 的输出，而它现在占了发送量的大部分。&lt;b&gt;切分&lt;/b&gt;页列出了这张图的所有切分。</translation>
    </message>
    <message>
        <source>The link is slow. Drag nodes across the boundary to send less, and keep the stages balanced.</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>链路很慢。把节点拖过边界以减少发送量，同时保持各阶段均衡。</translation>
    </message>
    <message>
        <source>Antichains and skip connections</source>
        <extracomment>05-antichains.json</extracomment>
        <translation>反链与跳跃连接</translation>
    </message>
    <message>
        <source>The formula needs equal stages, and the same number of them on every device: two under zb-v.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>公式要求各阶段相同，且每台设备上的阶段数相同：zb-v 下为两个。</translation>
    </message>
    <message>
        <source>With interleaved, each device has two stages and waits half as long. With zb-h1, the weight gradients fill the gaps. Neither is enough alone.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>interleaved 让每台设备有两个阶段，等待时间减半；zb-h1 用权重梯度填补空隙。单靠哪一个都不够。</translation>
    </message>
    <message>
        <source>zb-v does both: it lays its stages down the devices and up again, like a V.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>zb-v 两者兼备：它把阶段沿设备顺排下去再折返回来，形如字母 V。</translation>
    </message>
    <message>
        <source>With &lt;i&gt;interleaving&lt;/i&gt;, several short stages take turns on each device, so the pipeline fills sooner.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>&lt;b&gt;交错&lt;/b&gt;调度让多个较短的阶段轮流使用每台设备，流水线因此填充得更快。</translation>
    </message>
    <message>
        <source>&lt;i&gt;Zero-bubble&lt;/i&gt; schedules split the backward pass. The previous stage waits only for the input gradient, so the weight gradient can be put off into a gap.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>&lt;b&gt;零气泡&lt;/b&gt;调度把反向传播一分为二。前一阶段只需等待输入梯度，所以权重梯度可以推迟到空隙里去算。</translation>
    </message>
    <message>
        <source>Schedules that fill the gaps</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>填补空隙的调度</translation>
    </message>
    <message>
        <source>The two ideas together leave only the wait for the very first forward pass. The price is twice as many stages, and so twice the transfers, which cost nothing here but do on a slow link.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>两个办法合用之后，只剩下等待第一次前向传播的时间。代价是阶段多了一倍，传输也随之加倍：这里传输不耗时，在慢速链路上却不然。</translation>
    </message>
    <message>
        <source>Shrink the bubble without more micro-batches. Try each &lt;b&gt;Schedule&lt;/b&gt;, and see how the formula changes.</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>不增加微批次，把气泡缩小。逐个尝试各种&lt;b&gt;调度&lt;/b&gt;，看看公式如何变化。</translation>
    </message>
    <message>
        <source>Interleaving and zero bubble</source>
        <extracomment>06-zero-bubble.json</extracomment>
        <translation>交错与零气泡</translation>
    </message>
    <message>
        <source>The formula is for one stage whose replicas get equal numbers of micro-batches, so R must divide M.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>公式适用于单个阶段，且各副本分到的微批次一样多，所以 R 必须整除 M。</translation>
    </message>
    <message>
        <source>Raise &lt;b&gt;Replicas&lt;/b&gt; to 4. The passes take a quarter of the time, but a reduction appears at the end of the timeline.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>把&lt;b&gt;副本&lt;/b&gt;数调到 4。传播只需四分之一的时间，但时间线末尾多出了一段归约。</translation>
    </message>
    <message>
        <source>Open &lt;b&gt;More options&lt;/b&gt; on the left, scroll down, and tick &lt;b&gt;Overlap reductions&lt;/b&gt;.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>展开左侧的&lt;b&gt;更多选项&lt;/b&gt;，向下滚动，勾选&lt;b&gt;归约与计算重叠&lt;/b&gt;。</translation>
    </message>
    <message>
        <source>&lt;i&gt;Replicas&lt;/i&gt; of a stage share the micro-batches. Before the update they sum their gradients around a ring, which takes the time r.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>一个阶段的多个&lt;b&gt;副本&lt;/b&gt;分担各微批次。更新之前，它们要沿着一个环把梯度求和（归约），耗时为 r。</translation>
    </message>
    <message>
        <source>The last layers&apos; gradients are ready first. Sent in &lt;i&gt;buckets&lt;/i&gt;, they can travel while the others are computed.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>最后几层的梯度最先算好。把梯度分&lt;b&gt;桶&lt;/b&gt;发送，就能一边传输一边计算其余的梯度。</translation>
    </message>
    <message>
        <source>Hiding the price of data parallelism</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>隐藏数据并行的代价</translation>
    </message>
    <message>
        <source>The reduction now starts as soon as the first bucket is ready, and half of it hides behind the weight gradients. It grows with the weights, not the batch, so large models on slow links do better in a pipeline.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>现在第一个桶一算好，归约就开始，其中一半被权重梯度的计算掩盖了。归约的开销随权重而不随批次增长，所以慢速链路上的大模型更适合用流水线。</translation>
    </message>
    <message>
        <source>Put all four devices to work on this one stage, and then hide what you can of the reduction.</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>让四台设备都来运行这一个阶段，再尽量把归约的时间隐藏起来。</translation>
    </message>
    <message>
        <source>Replicas and gradient overlap</source>
        <extracomment>07-replicas.json</extracomment>
        <translation>副本与梯度重叠</translation>
    </message>
    <message>
        <source>The formula is exact for equal stages that do not overfill the device. Otherwise it is only a lower bound.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>各阶段相同且没有超出设备的容量时，公式是精确的；否则它只是一个下界。</translation>
    </message>
    <message>
        <source>Raise &lt;b&gt;Stages&lt;/b&gt;, and leave &lt;b&gt;Devices&lt;/b&gt; at 1. The timeline gets a row for each stream.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>调高&lt;b&gt;阶段&lt;/b&gt;数，&lt;b&gt;设备&lt;/b&gt;数保持为 1。时间线上每个流各占一行。</translation>
    </message>
    <message>
        <source>One stream fills a quarter of the device. How many fill all of it?</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>一个流占用设备的四分之一。几个流才能把它填满？</translation>
    </message>
    <message>
        <source>Small layers cannot fill a large GPU: here each uses a quarter of it. A &lt;i&gt;stream&lt;/i&gt; is a queue of work, and a device runs several streams at once as far as it has room.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>较小的层填不满一块大 GPU：这里每层只用到四分之一。&lt;b&gt;流&lt;/b&gt;是一个任务队列，只要还有余力，设备就能同时运行多个流。</translation>
    </message>
    <message>
        <source>Stages that share a device each get a stream, which makes a pipeline inside the device.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>共用一台设备的阶段各有一个流，于是在设备内部形成一条流水线。</translation>
    </message>
    <message>
        <source>A pipeline on a single GPU</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>单块 GPU 上的流水线</translation>
    </message>
    <message>
        <source>Four streams fill the device. Try eight: the pipeline fills a little sooner, but the passes slow each other down, and no number of streams gets below M × u × t.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>四个流就填满了设备。试试八个：流水线填充得稍快一些，但各次传播会互相拖慢，再多的流也无法低于 M × u × t。</translation>
    </message>
    <message>
        <source>Speed up the step on this one device.</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>只用这一台设备，让一步更快。</translation>
    </message>
    <message>
        <source>Streams within a device</source>
        <extracomment>08-stage-streams.json</extracomment>
        <translation>设备内的流</translation>
    </message>
    <message>
        <source>The formula is for one stage whose streams get equal parts, so K must divide the 60 samples of a micro-batch.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>公式适用于单个阶段，且各流分到的样本一样多，所以 K 必须整除一个微批次的 60 个样本。</translation>
    </message>
    <message>
        <source>Click the number under &lt;b&gt;Streams&lt;/b&gt; in the stage table, and change it.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>单击阶段表中&lt;b&gt;流&lt;/b&gt;一列的数字并修改它。</translation>
    </message>
    <message>
        <source>The first term stops falling where 1 / K reaches u. The second keeps growing.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>1 / K 降到 u 之后，第一项不再减小，第二项却继续增大。</translation>
    </message>
    <message>
        <source>There is another way to fill a device: split each layer&apos;s samples over several &lt;i&gt;layer streams&lt;/i&gt;. That needs no pipeline, and so has no bubble.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>填满设备还有另一个办法：把每层的样本分给多个&lt;b&gt;层内流&lt;/b&gt;。这不需要流水线，因此也没有气泡。</translation>
    </message>
    <message>
        <source>But every pass then has to hand out its parts and wait for them all, and that costs time for each stream.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>但这样一来，每次传播都要分发各个部分并等它们全部完成，每个流都会带来开销。</translation>
    </message>
    <message>
        <source>When more streams stop helping</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>流多到何时不再有用</translation>
    </message>
    <message>
        <source>Streams help until the device is full, and after that they only cost. On a real model the planner weighs all of these choices together: open an example, and choose &lt;b&gt;Plan Anew&lt;/b&gt; in the Edit menu.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>设备填满之前，流有帮助；填满之后，就只剩开销。对于真实的模型，规划器会通盘权衡所有这些选择：打开一个示例，再在“编辑”菜单中选择&lt;b&gt;全部重新规划&lt;/b&gt;。</translation>
    </message>
    <message>
        <source>Find the best number of streams for this stage.</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>为这个阶段找出最合适的流数。</translation>
    </message>
    <message>
        <source>Streams within a layer</source>
        <extracomment>09-layer-streams.json</extracomment>
        <translation>层内的流</translation>
    </message>
</context>
<context>
    <name>Quantities</name>
    <message>
        <source>devices in the pipeline</source>
        <translation>流水线中的设备数</translation>
    </message>
    <message>
        <source>stages</source>
        <translation>阶段数</translation>
    </message>
    <message>
        <source>stages per device</source>
        <translation>每台设备的阶段数</translation>
    </message>
    <message>
        <source>micro-batches</source>
        <translation>微批次数</translation>
    </message>
    <message>
        <source>replicas</source>
        <translation>副本数</translation>
    </message>
    <message>
        <source>layer streams</source>
        <translation>层内流数</translation>
    </message>
    <message>
        <source>buckets of gradients</source>
        <translation>梯度的桶数</translation>
    </message>
    <message>
        <source>forks per micro-batch: K for each split pass</source>
        <translation>每个微批次的分发次数：每次被拆分的传播 K 次</translation>
    </message>
    <message>
        <source>all passes of one micro-batch</source>
        <translation>一个微批次全部传播的耗时</translation>
    </message>
    <message>
        <source>the slowest stage&apos;s part of them</source>
        <translation>其中最慢阶段的耗时</translation>
    </message>
    <message>
        <source>a device&apos;s forward pass</source>
        <translation>一台设备的前向传播</translation>
    </message>
    <message>
        <source>a device&apos;s input gradient</source>
        <translation>一台设备的输入梯度</translation>
    </message>
    <message>
        <source>a device&apos;s weight gradient</source>
        <translation>一台设备的权重梯度</translation>
    </message>
    <message>
        <source>one fork to a stream, and its join</source>
        <translation>向一个流分发并汇合一次的耗时</translation>
    </message>
    <message>
        <source>how much of the device one stream fills</source>
        <translation>一个流占用设备的比例</translation>
    </message>
    <message>
        <source>the model&apos;s weights</source>
        <translation>模型的权重</translation>
    </message>
    <message>
        <source>activations saved for one micro-batch</source>
        <translation>为一个微批次保存的激活值</translation>
    </message>
    <message>
        <source>what one micro-batch sends across the cut</source>
        <translation>一个微批次跨过切分的数据量</translation>
    </message>
    <message>
        <source>a link&apos;s bandwidth</source>
        <translation>链路带宽</translation>
    </message>
    <message>
        <source>Step time</source>
        <translation>每步时间</translation>
    </message>
    <message>
        <source>Peak memory</source>
        <translation>内存峰值</translation>
    </message>
    <message>
        <source>Bubble</source>
        <translation>气泡</translation>
    </message>
    <message>
        <source>Idle time per device</source>
        <translation>每台设备的空闲时间</translation>
    </message>
    <message>
        <source>Time spent sending</source>
        <translation>发送耗时</translation>
    </message>
</context>
<context>
    <name>RunTables</name>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Nodes per stage</source>
        <translation>各阶段节点数</translation>
    </message>
    <message>
        <source>Run</source>
        <translation>运行</translation>
    </message>
    <message>
        <source>Steps</source>
        <translation>步数</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>Test accuracy</source>
        <translation>测试准确率</translation>
    </message>
    <message>
        <source>Step time</source>
        <translation>每步耗时</translation>
    </message>
    <message>
        <source>Setting</source>
        <translation>设置项</translation>
    </message>
    <message>
        <source>Value</source>
        <translation>值</translation>
    </message>
    <message>
        <source>Folder</source>
        <translation>文件夹</translation>
    </message>
    <message>
        <source>Host</source>
        <translation>主机</translation>
    </message>
    <message>
        <source>Device</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Busy in the last step</source>
        <translation>最近一步的忙碌比例</translation>
    </message>
    <message>
        <source>Peak memory of tensors</source>
        <translation>张量内存峰值</translation>
    </message>
    <message>
        <source>Busy by NVML</source>
        <translation>NVML 利用率</translation>
    </message>
    <message>
        <source>Memory by NVML</source>
        <translation>NVML 显存</translation>
    </message>
    <message>
        <source>GPU</source>
        <translation>GPU</translation>
    </message>
    <message>
        <source>%1 of %2</source>
        <translation>%1 / %2</translation>
    </message>
</context>
<context>
    <name>TilePicture</name>
    <message>
        <source>result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>block tile</source>
        <translation>块分片</translation>
    </message>
</context>
<context>
    <name>TimelinePicture</name>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Predicted: %1</source>
        <translation>预测：%1</translation>
    </message>
    <message>
        <source>Measured: %1</source>
        <translation>实测：%1</translation>
    </message>
    <message>
        <source>Device %1</source>
        <translation>设备 %1</translation>
    </message>
    <message>
        <source>%1, stream %2</source>
        <translation>%1，流 %2</translation>
    </message>
    <message>
        <source>transfers</source>
        <translation>传输</translation>
    </message>
    <message>
        <source>sync %1</source>
        <translation>同步 %1</translation>
    </message>
    <message>
        <source>sync</source>
        <translation>同步</translation>
    </message>
    <message>
        <source>Forward</source>
        <translation>前向</translation>
    </message>
    <message>
        <source>Backward</source>
        <translation>反向</translation>
    </message>
    <message>
        <source>Input gradient</source>
        <translation>输入梯度</translation>
    </message>
    <message>
        <source>Weight gradient</source>
        <translation>权重梯度</translation>
    </message>
    <message>
        <source>Send</source>
        <translation>发送</translation>
    </message>
    <message>
        <source>Receive</source>
        <translation>接收</translation>
    </message>
    <message>
        <source>Reduction</source>
        <translation>归约</translation>
    </message>
    <message>
        <source>Gradient norm</source>
        <translation>梯度范数</translation>
    </message>
    <message>
        <source>Update</source>
        <translation>更新</translation>
    </message>
    <message>
        <source>Stage %1</source>
        <translation>阶段 %1</translation>
    </message>
    <message>
        <source>Micro-batch %1</source>
        <translation>微批次 %1</translation>
    </message>
    <message>
        <source>%1, from %2</source>
        <translation>%1，始于 %2</translation>
    </message>
    <message>
        <source>On the critical path</source>
        <translation>位于关键路径上</translation>
    </message>
    <message>
        <source>Device %1: %2</source>
        <translation>设备 %1：%2</translation>
    </message>
    <message>
        <source>Memory at %1</source>
        <translation>%1 时的内存</translation>
    </message>
    <message>
        <source>Bubble</source>
        <translation>气泡</translation>
    </message>
    <message>
        <source>estimated</source>
        <translation>估算</translation>
    </message>
    <message>
        <source>predicted</source>
        <translation>预测</translation>
    </message>
    <message>
        <source>limit %1</source>
        <translation>上限 %1</translation>
    </message>
    <message>
        <source>Critical path</source>
        <translation>关键路径</translation>
    </message>
    <message>
        <source>%1 · %2 of the step</source>
        <translation>%1 · 占每步的 %2</translation>
    </message>
</context>
<context>
    <name>main</name>
    <message>
        <source>A workbench for pipeline-parallel training.</source>
        <translation>流水线并行训练工作台。</translation>
    </message>
    <message>
        <source>A zoo name, a .pt2 file, a plan, a profile or runs&apos; folders; else the example.</source>
        <translation>模型库中的名称、.pt2 文件、方案、性能剖析文件或运行文件夹；省略则打开示例。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::AlternativesPanel</name>
    <message>
        <source>Alternatives</source>
        <translation>备选方案</translation>
    </message>
    <message>
        <source>Plan</source>
        <translation>方案</translation>
    </message>
    <message>
        <source>Layout</source>
        <translation>布局</translation>
    </message>
    <message>
        <source>Step</source>
        <translation>每步</translation>
    </message>
    <message>
        <source>Speed</source>
        <translation>速度</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Loses to</source>
        <translation>落后原因</translation>
    </message>
    <message>
        <source>Runner-up</source>
        <translation>次优方案</translation>
    </message>
    <message>
        <source>One device</source>
        <translation>单设备</translation>
    </message>
    <message>
        <source>Data parallel</source>
        <translation>数据并行</translation>
    </message>
    <message>
        <source>Equal layers</source>
        <translation>按层数均分</translation>
    </message>
    <message>
        <source>Equal parameters</source>
        <translation>按参数量均分</translation>
    </message>
    <message>
        <source>the memory limit</source>
        <translation>内存上限</translation>
    </message>
    <message>
        <source>idle devices</source>
        <translation>设备闲置</translation>
    </message>
    <message>
        <source>recomputation</source>
        <translation>重计算</translation>
    </message>
    <message>
        <source>slower passes</source>
        <translation>计算变慢</translation>
    </message>
    <message>
        <source>uneven loads</source>
        <translation>负载不均</translation>
    </message>
    <message>
        <source>the bubble</source>
        <translation>气泡</translation>
    </message>
    <message>
        <source>transfers</source>
        <translation>传输</translation>
    </message>
    <message>
        <source>reductions</source>
        <translation>归约</translation>
    </message>
    <message>
        <source>the update</source>
        <translation>权重更新</translation>
    </message>
    <message>
        <source>loading data</source>
        <translation>数据加载</translation>
    </message>
    <message numerus="yes">
        <source>%n stage(s)</source>
        <translation>
            <numerusform>%n 个阶段</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n micro-batch(es)</source>
        <translation>
            <numerusform>%n 个微批次</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n stream(s)</source>
        <translation>
            <numerusform>%n 条流</numerusform>
        </translation>
    </message>
    <message>
        <source>Comparing plans…</source>
        <translation>正在比较方案…</translation>
    </message>
    <message>
        <source>Comparing plans… %1</source>
        <translation>正在比较方案… %1</translation>
    </message>
    <message>
        <source>Planner&apos;s choice</source>
        <translation>规划器的选择</translation>
    </message>
    <message>
        <source>In use</source>
        <translation>使用中</translation>
    </message>
    <message>
        <source>Adopt</source>
        <translation>采用</translation>
    </message>
    <message>
        <source>Adopt Alternative</source>
        <translation>采用备选方案</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Banner</name>
    <message>
        <source>Message</source>
        <translation>消息</translation>
    </message>
    <message>
        <source>Dismiss</source>
        <translation>关闭</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Command</name>
    <message>
        <source>%1 cannot be started: %2. It must lie beside the workbench.</source>
        <translation>无法启动 %1：%2。它必须与工作台位于同一文件夹。</translation>
    </message>
    <message>
        <source>stagecraft was ended by signal %1. %2</source>
        <translation>stagecraft 被信号 %1 终止。%2</translation>
    </message>
    <message>
        <source>stagecraft exited with status %1. %2</source>
        <translation>stagecraft 以状态码 %1 退出。%2</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Course</name>
    <message>
        <source>Lesson %1</source>
        <translation>第 %1 课</translation>
    </message>
    <message>
        <source>Show Solution</source>
        <translation>显示答案</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::CutDiagram</name>
    <message>
        <source>DAG of cuts</source>
        <translation>切分的有向无环图</translation>
    </message>
    <message numerus="yes">
        <source>%n node(s), sending %1</source>
        <translation>
            <numerusform>%n 个节点，发送 %1</numerusform>
        </translation>
    </message>
    <message>
        <source>Double-click to move the nearest boundary here</source>
        <translation>双击可把最近的边界移到这里</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::CutsPanel</name>
    <message>
        <source>Cut after</source>
        <translation>切分位置</translation>
    </message>
    <message numerus="yes">
        <source>%n stage(s)</source>
        <translation>
            <numerusform>%n 个阶段</numerusform>
        </translation>
    </message>
    <message>
        <source>The smallest bottleneck with which this many stages hold the cut&apos;s nodes.</source>
        <translation>用这么多阶段容纳该切分内的节点时，能达到的最小瓶颈。</translation>
    </message>
    <message>
        <source>The last stage begins after %1.</source>
        <translation>最后一个阶段始于 %1 之后。</translation>
    </message>
    <message>
        <source>The stages before it reach %1.</source>
        <translation>它之前各阶段的瓶颈为 %1。</translation>
    </message>
    <message>
        <source>Dynamic programming table</source>
        <translation>动态规划表</translation>
    </message>
    <message>
        <source>Filling the table…</source>
        <translation>正在填表…</translation>
    </message>
    <message numerus="yes">
        <source>All %Ln cut(s)</source>
        <translation>
            <numerusform>全部 %Ln 个切分</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%Ln cut(s), on the plan&apos;s path and near the selection</source>
        <translation>
            <numerusform>方案路径上及所选位置附近的 %Ln 个切分</numerusform>
        </translation>
    </message>
    <message>
        <source>%1 · ● the plan, bottleneck %2 · ◆ the table&apos;s best, %3</source>
        <translation>%1 · ● 当前方案，瓶颈 %2 · ◆ 表中最优，%3</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::DataPicker</name>
    <message>
        <source>Data</source>
        <translation>数据</translation>
    </message>
    <message>
        <source>Mirror</source>
        <translation>镜像</translation>
    </message>
    <message>
        <source>Mirror (optional)</source>
        <translation>镜像地址（可选）</translation>
    </message>
    <message>
        <source>The address of a folder with a copy of the archive, in place of its makers&apos; site</source>
        <translation>存有该压缩包副本的目录地址，用于代替官方站点</translation>
    </message>
    <message>
        <source>MD5 of the mirror&apos;s copy, if that differs</source>
        <translation>镜像副本的 MD5（与官方不同时填写）</translation>
    </message>
    <message>
        <source>%1 (generated)</source>
        <translation>%1（自动生成）</translation>
    </message>
    <message>
        <source>%1 (to download)</source>
        <translation>%1（需下载）</translation>
    </message>
    <message>
        <source>Folder…</source>
        <translation>文件夹…</translation>
    </message>
    <message>
        <source>File or archive…</source>
        <translation>文件或压缩包…</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Download</source>
        <translation>下载</translation>
    </message>
    <message>
        <source>Data Folder</source>
        <translation>数据文件夹</translation>
    </message>
    <message>
        <source>Data File</source>
        <translation>数据文件</translation>
    </message>
    <message>
        <source>Downloading…</source>
        <translation>正在下载…</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Document</name>
    <message>
        <source>This is an exercise with no model behind it, so it cannot be saved as a plan.</source>
        <translation>这是一个练习，没有对应的模型，因此不能保存为方案。</translation>
    </message>
    <message>
        <source>Move Boundary</source>
        <translation>移动边界</translation>
    </message>
    <message>
        <source>Move Nodes</source>
        <translation>移动节点</translation>
    </message>
    <message>
        <source>Nothing of stage %1 would be left after that cut. Choose an earlier one.</source>
        <translation>在此切分后，阶段 %1 将不剩任何节点。请选择更靠前的位置。</translation>
    </message>
    <message>
        <source>Split Stage</source>
        <translation>拆分阶段</translation>
    </message>
    <message>
        <source>A stage of a single node cannot be split.</source>
        <translation>只有一个节点的阶段无法拆分。</translation>
    </message>
    <message>
        <source>Merge Stages</source>
        <translation>合并阶段</translation>
    </message>
    <message>
        <source>Pin Boundary</source>
        <translation>固定边界</translation>
    </message>
    <message>
        <source>Unpin Boundary</source>
        <translation>取消固定边界</translation>
    </message>
    <message>
        <source>Plan Anew</source>
        <translation>全部重新规划</translation>
    </message>
    <message>
        <source>Balance Stages</source>
        <translation>均衡各阶段</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::EditorPage</name>
    <message>
        <source>&amp;Pause the Schedule</source>
        <translation>暂停调度演示</translation>
    </message>
    <message>
        <source>&amp;Play the Schedule</source>
        <translation>播放调度演示</translation>
    </message>
    <message>
        <source>&amp;Split Stage</source>
        <translation>拆分阶段</translation>
    </message>
    <message>
        <source>Add a boundary after the selected node, or halve the selected or slowest stage</source>
        <translation>在所选节点之后添加边界，或把所选阶段（或最慢的阶段）一分为二</translation>
    </message>
    <message>
        <source>&amp;Merge Stages</source>
        <translation>合并阶段</translation>
    </message>
    <message>
        <source>Remove the selected boundary, or else the last one</source>
        <translation>删除所选边界；未选择时删除最后一个</translation>
    </message>
    <message>
        <source>&amp;Pin Boundary</source>
        <translation>固定边界</translation>
    </message>
    <message>
        <source>Keep the selected boundary where it is when the planner places the others</source>
        <translation>规划器放置其他边界时，保持所选边界不动</translation>
    </message>
    <message>
        <source>&amp;Balance Stages</source>
        <translation>均衡各阶段</translation>
    </message>
    <message>
        <source>Let the planner place the boundaries that are not pinned</source>
        <translation>由规划器放置未固定的边界</translation>
    </message>
    <message>
        <source>Plan &amp;Anew</source>
        <translation>全部重新规划</translation>
    </message>
    <message>
        <source>Move to the Pre&amp;vious Stage</source>
        <translation>移到上一阶段</translation>
    </message>
    <message>
        <source>Move to the Ne&amp;xt Stage</source>
        <translation>移到下一阶段</translation>
    </message>
    <message>
        <source>Split</source>
        <translation>拆分</translation>
    </message>
    <message>
        <source>Merge</source>
        <translation>合并</translation>
    </message>
    <message>
        <source>Pin</source>
        <translation>固定</translation>
    </message>
    <message>
        <source>Balance</source>
        <translation>均衡</translation>
    </message>
    <message>
        <source>Select a &amp;Node</source>
        <translation>选择节点</translation>
    </message>
    <message>
        <source>Select a Boundar&amp;y</source>
        <translation>选择边界</translation>
    </message>
    <message>
        <source>&amp;Find Nodes</source>
        <translation>查找节点</translation>
    </message>
    <message>
        <source>Zoom &amp;In</source>
        <translation>放大</translation>
    </message>
    <message>
        <source>Zoom &amp;Out</source>
        <translation>缩小</translation>
    </message>
    <message>
        <source>&amp;Fit</source>
        <translation>适应窗口</translation>
    </message>
    <message>
        <source>&amp;Expand Blocks</source>
        <translation>展开模块</translation>
    </message>
    <message>
        <source>&amp;Collapse Blocks</source>
        <translation>折叠模块</translation>
    </message>
    <message>
        <source>&amp;Shapes on Edges</source>
        <translation>在边上显示形状</translation>
    </message>
    <message>
        <source>C&amp;ritical Path</source>
        <translation>关键路径</translation>
    </message>
    <message>
        <source>Expand or Collapse the Block</source>
        <translation>展开或折叠此模块</translation>
    </message>
    <message>
        <source>&amp;Go To</source>
        <translation>转到</translation>
    </message>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
    <message>
        <source>Cuts</source>
        <translation>切分</translation>
    </message>
    <message>
        <source>Sweeps</source>
        <translation>参数扫描</translation>
    </message>
    <message>
        <source>Stages</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Alternatives</source>
        <translation>备选方案</translation>
    </message>
    <message>
        <source>Problems</source>
        <translation>问题</translation>
    </message>
    <message>
        <source>Graph</source>
        <translation>计算图</translation>
    </message>
    <message>
        <source>Inspector</source>
        <translation>检查器</translation>
    </message>
    <message>
        <source>Play or pause the schedule</source>
        <translation>播放或暂停调度演示</translation>
    </message>
    <message>
        <source>Step For&amp;ward</source>
        <translation>前进一步</translation>
    </message>
    <message>
        <source>Step &amp;Back</source>
        <translation>后退一步</translation>
    </message>
    <message>
        <source>En&amp;d Playback</source>
        <translation>结束演示</translation>
    </message>
    <message>
        <source>Search nodes</source>
        <translation>搜索节点</translation>
    </message>
    <message>
        <source>By name, operator or module. Enter goes to the next match.</source>
        <translation>按名称、算子或模块搜索。按 Enter 转到下一个匹配项。</translation>
    </message>
    <message>
        <source>Colour by</source>
        <translation>着色依据</translation>
    </message>
    <message>
        <source>Time</source>
        <translation>时间</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Charts</source>
        <translation>图表</translation>
    </message>
    <message>
        <source>Tables</source>
        <translation>表格</translation>
    </message>
    <message>
        <source>Problems (%1)</source>
        <translation>问题（%1）</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::ExportMenu</name>
    <message>
        <source>&amp;Export</source>
        <translation>导出(&amp;E)</translation>
    </message>
    <message>
        <source>Metrics as CSV…</source>
        <translation>指标（CSV）…</translation>
    </message>
    <message>
        <source>Nothing to export yet</source>
        <translation>暂无可导出的内容</translation>
    </message>
    <message>
        <source>%1 as Picture…</source>
        <translation>%1（图片）…</translation>
    </message>
    <message>
        <source>Export</source>
        <translation>导出</translation>
    </message>
    <message>
        <source>Wrote %1.</source>
        <translation>已写入 %1。</translation>
    </message>
    <message>
        <source>Graph for Graphviz…</source>
        <translation>计算图（Graphviz）…</translation>
    </message>
    <message>
        <source>Predicted Trace for Perfetto…</source>
        <translation>预测的跟踪记录（Perfetto）…</translation>
    </message>
    <message>
        <source>Schedule for PyTorch…</source>
        <translation>调度表（PyTorch）…</translation>
    </message>
    <message>
        <source>Split Points for PyTorch…</source>
        <translation>切分点（PyTorch）…</translation>
    </message>
    <message>
        <source>Profile…</source>
        <translation>性能剖析…</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::GraphCanvas</name>
    <message>
        <source>Graph</source>
        <translation>计算图</translation>
    </message>
    <message>
        <source>Graphviz (%1) cannot be started: %2.</source>
        <translation>无法启动 Graphviz（%1）：%2。</translation>
    </message>
    <message>
        <source>Graphviz could not lay out the graph. %1</source>
        <translation>Graphviz 无法完成计算图布局。%1</translation>
    </message>
    <message>
        <source>Laying out the graph…</source>
        <translation>正在布局计算图…</translation>
    </message>
    <message>
        <source>Measuring the model on this machine. This is done once.</source>
        <translation>正在本机上测量模型，只需进行一次。</translation>
    </message>
    <message>
        <source>Drop a model, a plan or a profile here, or use the File menu.</source>
        <translation>请把模型、方案或性能剖析文件拖到这里，或使用“文件”菜单。</translation>
    </message>
    <message>
        <source>step %1</source>
        <translation>每步 %1</translation>
    </message>
    <message>
        <source>%1, forward and backward</source>
        <translation>%1，前向与反向合计</translation>
    </message>
    <message>
        <source>%1, kept for the backward pass</source>
        <translation>%1，为反向传播保留</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::GraphView</name>
    <message>
        <source>That would take along every node of a stage. To remove the stage, merge it with its neighbour.</source>
        <translation>这样会带走某个阶段的全部节点。若要删除该阶段，请把它与相邻阶段合并。</translation>
    </message>
    <message numerus="yes">
        <source>Cut after %1 · %n tensor(s) of %2 in all</source>
        <translation>
            <numerusform>在 %1 之后切分 · %n 个张量，共 %2</numerusform>
        </translation>
    </message>
    <message>
        <source>No node has that in its name, operator or module.</source>
        <translation>没有节点的名称、算子或模块包含该内容。</translation>
    </message>
    <message numerus="yes">
        <source>%n match(es) · %1 of the time · %2 of the activation memory</source>
        <translation>
            <numerusform>%n 个匹配项 · 占时间的 %1 · 占激活内存的 %2</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n node(s) moved</source>
        <translation>
            <numerusform>移动了 %n 个节点</numerusform>
        </translation>
    </message>
    <message>
        <source>%1 · step %2 → %3</source>
        <translation>%1 · 每步 %2 → %3</translation>
    </message>
    <message>
        <source>%1 · ← → move it</source>
        <translation>%1 · 按 ← → 移动</translation>
    </message>
    <message>
        <source>Drag it to another stage, or press Shift+← →. Insert splits the stage after it.</source>
        <translation>把它拖到其他阶段，或按 Shift+← →。按 Insert 可在其后拆分阶段。</translation>
    </message>
    <message>
        <source>Drag a boundary or a node. Double-click a gap to split a stage there.</source>
        <translation>拖动边界或节点。双击空隙可在该处拆分阶段。</translation>
    </message>
    <message>
        <source>Double-click a gap to split the model there.</source>
        <translation>双击空隙可在该处拆分模型。</translation>
    </message>
    <message>
        <source>Between stages %1 and %2</source>
        <translation>阶段 %1 与阶段 %2 之间</translation>
    </message>
    <message>
        <source>Click to collapse</source>
        <translation>单击以折叠</translation>
    </message>
    <message numerus="yes">
        <source>Double-click to show its %n node(s)</source>
        <translation>
            <numerusform>双击以显示其中的 %n 个节点</numerusform>
        </translation>
    </message>
    <message>
        <source>%1 in stage %2</source>
        <translation>%1，位于阶段 %2</translation>
    </message>
    <message>
        <source>Output %1</source>
        <translation>输出 %1</translation>
    </message>
    <message>
        <source>Forward %1, backward %2</source>
        <translation>前向 %1，反向 %2</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Inspector</name>
    <message numerus="yes">
        <source>and %n more</source>
        <translation>
            <numerusform>另有 %n 个</numerusform>
        </translation>
    </message>
    <message>
        <source>Inspector</source>
        <translation>检查器</translation>
    </message>
    <message>
        <source>Between stages %1 and %2</source>
        <translation>阶段 %1 与阶段 %2 之间</translation>
    </message>
    <message>
        <source>Pinned: the planner leaves it here.</source>
        <translation>已固定：规划器不会移动它。</translation>
    </message>
    <message numerus="yes">
        <source>Cut of %n node(s)</source>
        <translation>
            <numerusform>含 %n 个节点的切分</numerusform>
        </translation>
    </message>
    <message>
        <source>Nodes</source>
        <translation>节点</translation>
    </message>
    <message>
        <source>Estimated for</source>
        <translation>估算对象</translation>
    </message>
    <message>
        <source>Measured on</source>
        <translation>测量设备</translation>
    </message>
    <message>
        <source>Operator</source>
        <translation>算子</translation>
    </message>
    <message>
        <source>Module</source>
        <translation>模块</translation>
    </message>
    <message>
        <source>Node</source>
        <translation>节点</translation>
    </message>
    <message>
        <source>Stage</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Arguments</source>
        <translation>调用参数</translation>
    </message>
    <message>
        <source>Stage %1</source>
        <translation>阶段 %1</translation>
    </message>
    <message>
        <source>Per micro-batch</source>
        <translation>每个微批次</translation>
    </message>
    <message>
        <source>Antichain</source>
        <translation>反链</translation>
    </message>
    <message>
        <source>Tensors that cross</source>
        <translation>跨越边界的张量</translation>
    </message>
    <message>
        <source>Estimated costs</source>
        <translation>估算开销</translation>
    </message>
    <message>
        <source>Costs</source>
        <translation>开销</translation>
    </message>
    <message>
        <source>Micro-batch</source>
        <translation>微批次</translation>
    </message>
    <message numerus="yes">
        <source>%n sample(s)</source>
        <translation>
            <numerusform>%n 个样本</numerusform>
        </translation>
    </message>
    <message>
        <source>Forward</source>
        <translation>前向</translation>
    </message>
    <message>
        <source>Input gradient</source>
        <translation>输入梯度</translation>
    </message>
    <message>
        <source>Weight gradient</source>
        <translation>权重梯度</translation>
    </message>
    <message>
        <source>Share of the time</source>
        <translation>时间占比</translation>
    </message>
    <message>
        <source>Kept activations</source>
        <translation>保留的激活值</translation>
    </message>
    <message>
        <source>Parameters</source>
        <translation>参数</translation>
    </message>
    <message>
        <source>Inputs</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>Outputs</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Gain from tuned kernels</source>
        <translation>调优内核的加速比</translation>
    </message>
    <message>
        <source>Forward kernel</source>
        <translation>前向内核</translation>
    </message>
    <message>
        <source>Input-gradient kernel</source>
        <translation>输入梯度内核</translation>
    </message>
    <message>
        <source>Weight-gradient kernel</source>
        <translation>权重梯度内核</translation>
    </message>
    <message>
        <source>LibTorch&apos;s, as none was faster</source>
        <translation>LibTorch 的内核（没有更快的）</translation>
    </message>
    <message>
        <source>Matrix product</source>
        <translation>矩阵乘法</translation>
    </message>
    <message>
        <source>Depthwise convolution</source>
        <translation>逐通道卷积</translation>
    </message>
    <message>
        <source>Direct convolution</source>
        <translation>直接卷积</translation>
    </message>
    <message>
        <source>With LibTorch&apos;s</source>
        <translation>用 LibTorch 时</translation>
    </message>
    <message>
        <source>Gain</source>
        <translation>加速比</translation>
    </message>
    <message>
        <source>Result</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>Block tile</source>
        <translation>块分片</translation>
    </message>
    <message>
        <source>Thread tile</source>
        <translation>线程分片</translation>
    </message>
    <message>
        <source>Register tile</source>
        <translation>寄存器分片</translation>
    </message>
    <message>
        <source>Virtual threads</source>
        <translation>虚拟线程</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::LessonPanel</name>
    <message>
        <source>Lesson</source>
        <translation>课程</translation>
    </message>
    <message>
        <source>by the formula</source>
        <translation>公式计算值</translation>
    </message>
    <message>
        <source>simulated</source>
        <translation>模拟值</translation>
    </message>
    <message>
        <source>Start over</source>
        <translation>重新开始</translation>
    </message>
    <message>
        <source>Previous lesson</source>
        <translation>上一课</translation>
    </message>
    <message>
        <source>Lesson %1 of %2</source>
        <translation>第 %1 课，共 %2 课</translation>
    </message>
    <message>
        <source>✓ Done</source>
        <translation>✓ 已完成</translation>
    </message>
    <message>
        <source>Next</source>
        <translation>下一课</translation>
    </message>
    <message>
        <source>Finish</source>
        <translation>完成</translation>
    </message>
    <message>
        <source>Try what you like, but the task only counts with these as they were: %1. Undo, or start over.</source>
        <translation>可以随意尝试，但以下设置保持原样才算完成任务：%1。请撤销或重新开始。</translation>
    </message>
    <message>
        <source>, </source>
        <translation>、</translation>
    </message>
    <message>
        <source>&lt;b&gt;Hint %1:&lt;/b&gt; %2</source>
        <translation>&lt;b&gt;提示 %1：&lt;/b&gt;%2</translation>
    </message>
    <message>
        <source>✓ Solved</source>
        <translation>✓ 已解决</translation>
    </message>
    <message>
        <source>Your task</source>
        <translation>你的任务</translation>
    </message>
    <message>
        <source>Show solution</source>
        <translation>显示答案</translation>
    </message>
    <message>
        <source>Next hint</source>
        <translation>下一条提示</translation>
    </message>
    <message>
        <source>Hint</source>
        <translation>提示</translation>
    </message>
    <message>
        <source>This lesson has no formula for that schedule.</source>
        <translation>本课没有适用于该调度的公式。</translation>
    </message>
    <message>
        <source>Lessons</source>
        <translation>课程</translation>
    </message>
    <message>
        <source>Reset</source>
        <translation>重置</translation>
    </message>
    <message>
        <source>Mark all lessons as not done</source>
        <translation>把所有课程标为未完成</translation>
    </message>
    <message>
        <source>simulated, with no training</source>
        <translation>全部为模拟，无需训练</translation>
    </message>
    <message>
        <source>%1 of %2 done</source>
        <translation>已完成 %1 / %2</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::LivePlot</name>
    <message>
        <source>%1 at step %L2</source>
        <translation>第 %L2 步：%1</translation>
    </message>
    <message>
        <source>%1 by step</source>
        <translation>%1随步数的变化</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::MainWindow</name>
    <message>
        <source>&amp;Open…</source>
        <translation>打开…</translation>
    </message>
    <message>
        <source>Open a model, a profile or a plan</source>
        <translation>打开模型、性能剖析文件或方案</translation>
    </message>
    <message>
        <source>Open</source>
        <translation>打开</translation>
    </message>
    <message>
        <source>Models, plans and profiles (*.pt2 *.json *.txt);;All files (*)</source>
        <translation>模型、方案和性能剖析文件 (*.pt2 *.json *.txt);;所有文件 (*)</translation>
    </message>
    <message>
        <source>Open R&amp;un…</source>
        <translation>打开运行…</translation>
    </message>
    <message>
        <source>Watch a run that was started elsewhere, or look at one that has ended</source>
        <translation>监视在别处启动的运行，或查看已结束的运行</translation>
    </message>
    <message>
        <source>Open a Run&apos;s Folder</source>
        <translation>打开运行文件夹</translation>
    </message>
    <message>
        <source>&amp;File</source>
        <translation>文件(&amp;F)</translation>
    </message>
    <message>
        <source>Open from the &amp;Zoo</source>
        <translation>从模型库打开(&amp;Z)</translation>
    </message>
    <message>
        <source>Open &amp;Recent</source>
        <translation>最近打开(&amp;R)</translation>
    </message>
    <message>
        <source>&amp;Save Plan</source>
        <translation>保存方案(&amp;S)</translation>
    </message>
    <message>
        <source>Save Plan &amp;As…</source>
        <translation>方案另存为(&amp;A)…</translation>
    </message>
    <message>
        <source>&amp;Quit</source>
        <translation>退出(&amp;Q)</translation>
    </message>
    <message>
        <source>&amp;View</source>
        <translation>视图(&amp;V)</translation>
    </message>
    <message>
        <source>&amp;Theme</source>
        <translation>主题(&amp;T)</translation>
    </message>
    <message>
        <source>As the &amp;Desktop</source>
        <translation>跟随系统(&amp;D)</translation>
    </message>
    <message>
        <source>&amp;Light</source>
        <translation>浅色(&amp;L)</translation>
    </message>
    <message>
        <source>Dar&amp;k</source>
        <translation>深色(&amp;K)</translation>
    </message>
    <message>
        <source>&amp;Language</source>
        <translation>语言(&amp;L)</translation>
    </message>
    <message>
        <source>Large Text for a &amp;Projector</source>
        <translation>投影用大字体(&amp;P)</translation>
    </message>
    <message>
        <source>Full &amp;Screen</source>
        <translation>全屏(&amp;S)</translation>
    </message>
    <message>
        <source>&amp;Run</source>
        <translation>运行(&amp;R)</translation>
    </message>
    <message>
        <source>&amp;Help</source>
        <translation>帮助(&amp;H)</translation>
    </message>
    <message>
        <source>Examples and &amp;Lessons</source>
        <translation>示例与课程(&amp;L)</translation>
    </message>
    <message>
        <source>&amp;About Stagecraft</source>
        <translation>关于 Stagecraft(&amp;A)</translation>
    </message>
    <message>
        <source>About Stagecraft</source>
        <translation>关于 Stagecraft</translation>
    </message>
    <message>
        <source>Stagecraft %1, a workbench for pipeline-parallel training.

Its own code is under the Apache License 2.0. It plots with QCustomPlot, so this program as a whole is under the GPL 3.0.</source>
        <translation>Stagecraft %1，流水线并行训练工作台。

自有代码采用 Apache License 2.0 许可。由于使用 QCustomPlot 绘图，本程序整体采用 GPL 3.0 许可。</translation>
    </message>
    <message>
        <source>&amp;Edit</source>
        <translation>编辑(&amp;E)</translation>
    </message>
    <message>
        <source>Start</source>
        <translation>开始</translation>
    </message>
    <message>
        <source>Plan</source>
        <translation>方案</translation>
    </message>
    <message>
        <source>Recipe</source>
        <translation>配置</translation>
    </message>
    <message>
        <source>Runs</source>
        <translation>运行</translation>
    </message>
    <message>
        <source>%1[*] – Stagecraft</source>
        <translation>%1[*] – Stagecraft</translation>
    </message>
    <message>
        <source>%1 holds no run: it has no status.json. Choose the folder that --out named, once its run has started. Data is chosen on the Recipe page.</source>
        <translation>%1 不是运行文件夹：其中没有 status.json。请在运行开始后选择 --out 指定的文件夹。数据请在“配置”页中选择。</translation>
    </message>
    <message>
        <source>Save Plan</source>
        <translation>保存方案</translation>
    </message>
    <message>
        <source>Plans (*.json)</source>
        <translation>方案 (*.json)</translation>
    </message>
    <message>
        <source>Save the plan for %1?</source>
        <translation>要保存 %1 的方案吗？</translation>
    </message>
    <message>
        <source>Unsaved Changes</source>
        <translation>未保存的更改</translation>
    </message>
    <message>
        <source>Save the changes to %1?</source>
        <translation>要保存对 %1 的更改吗？</translation>
    </message>
    <message>
        <source>Runs go on either way.</source>
        <translation>无论是否保存，运行都会继续。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::PlanForm</name>
    <message>
        <source>More options</source>
        <translation>更多选项</translation>
    </message>
    <message>
        <source>Change “%1”</source>
        <translation>更改“%1”</translation>
    </message>
    <message>
        <source>Unlimited</source>
        <translation>不限</translation>
    </message>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>GPUs, or sets of CPU cores.</source>
        <translation>GPU，或成组的 CPU 核心。</translation>
    </message>
    <message>
        <source>Stages</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>The planner places the boundaries that are not pinned. If there are too few devices, stages share them.</source>
        <translation>规划器会放置未固定的边界。设备不足时，多个阶段共用设备。</translation>
    </message>
    <message>
        <source>Replicas</source>
        <translation>副本</translation>
    </message>
    <message>
        <source>Copies of every stage. The stage table sets them one by one.</source>
        <translation>每个阶段的副本数。可在阶段表中逐个设置。</translation>
    </message>
    <message>
        <source>Per stage</source>
        <translation>按阶段</translation>
    </message>
    <message>
        <source>Batch</source>
        <translation>批次大小</translation>
    </message>
    <message>
        <source>Samples in a step, over all replicas.</source>
        <translation>每步的样本数（所有副本合计）。</translation>
    </message>
    <message>
        <source>Micro-batches</source>
        <translation>微批次数</translation>
    </message>
    <message>
        <source>Auto (%1)</source>
        <translation>自动（%1）</translation>
    </message>
    <message>
        <source>Schedule</source>
        <translation>调度</translation>
    </message>
    <message>
        <source>The order of each lane&apos;s passes.</source>
        <translation>各通道执行计算的顺序。</translation>
    </message>
    <message>
        <source>CSV file…</source>
        <translation>CSV 文件…</translation>
    </message>
    <message>
        <source>Choose a Schedule</source>
        <translation>选择调度表</translation>
    </message>
    <message>
        <source>Schedules (*.csv);;All files (*)</source>
        <translation>调度表 (*.csv);;所有文件 (*)</translation>
    </message>
    <message>
        <source>Machine</source>
        <translation>机器</translation>
    </message>
    <message>
        <source>The hardware to plan for. A preset&apos;s times are estimates from its data sheet.</source>
        <translation>规划所针对的硬件。预设机器的时间是根据规格表估算的。</translation>
    </message>
    <message>
        <source>As profiled</source>
        <translation>与剖析时相同</translation>
    </message>
    <message>
        <source>Machine file…</source>
        <translation>机器文件…</translation>
    </message>
    <message>
        <source>Choose a Machine File</source>
        <translation>选择机器文件</translation>
    </message>
    <message>
        <source>Machine files (*.json)</source>
        <translation>机器文件 (*.json)</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>The limit on each device, such as 16 GiB.</source>
        <translation>每个设备的上限，例如 16 GiB。</translation>
    </message>
    <message>
        <source>Bandwidth</source>
        <translation>带宽</translation>
    </message>
    <message>
        <source>The parts of a batch. At 0, the planner chooses; where the count changes the result, as under BatchNorm or dropout, it follows from the batch and the layout alone.</source>
        <translation>一个批次分成的份数。为 0 时由规划器选择；若份数会改变结果（如有 BatchNorm 或 dropout），则只由批次大小和布局决定。</translation>
    </message>
    <message>
        <source>Of each link, such as 10 GB/s, or 25 Gb/s in bits.</source>
        <translation>每条链路的带宽，如 10 GB/s，或以比特计的 25 Gb/s。</translation>
    </message>
    <message>
        <source>Speeds</source>
        <translation>相对速度</translation>
    </message>
    <message>
        <source>One for each device, as multiples of the profile&apos;s: 1, 0.5</source>
        <translation>每个设备一个值，以剖析时速度的倍数表示：1, 0.5</translation>
    </message>
    <message>
        <source>Speeds: “%1” is not a number. Give one for each device, such as 1, 0.5.</source>
        <translation>相对速度：“%1”不是数字。请为每个设备给出一个值，例如 1, 0.5。</translation>
    </message>
    <message>
        <source>Equal</source>
        <translation>相同</translation>
    </message>
    <message>
        <source>The machine&apos;s</source>
        <translation>由机器决定</translation>
    </message>
    <message>
        <source>Stage streams</source>
        <translation>阶段流</translation>
    </message>
    <message>
        <source>Neighbouring stages that share a device, each on its own stream.</source>
        <translation>共用一个设备的相邻阶段数，每个阶段使用自己的流。</translation>
    </message>
    <message>
        <source>Sync streams</source>
        <translation>同步流</translation>
    </message>
    <message>
        <source>Streams that reduce gradients.</source>
        <translation>用于归约梯度的流。</translation>
    </message>
    <message>
        <source>Precision</source>
        <translation>精度</translation>
    </message>
    <message>
        <source>Of the passes. Weights stay in float32, and tf32 needs a GPU.</source>
        <translation>前向和反向传播所用的精度。权重保持 float32；tf32 需要 GPU。</translation>
    </message>
    <message>
        <source>Back end</source>
        <translation>后端</translation>
    </message>
    <message>
        <source>Automatic takes the GPUs if there are enough.</source>
        <translation>选择“自动”时，若 GPU 数量足够则使用 GPU。</translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>Objective</source>
        <translation>优化目标</translation>
    </message>
    <message>
        <source>What the planner makes as small as it can.</source>
        <translation>规划器要尽量减小的量。</translation>
    </message>
    <message>
        <source>Step time</source>
        <translation>每步耗时</translation>
    </message>
    <message>
        <source>Bottleneck</source>
        <translation>瓶颈</translation>
    </message>
    <message>
        <source>Overlap reductions</source>
        <translation>归约与计算重叠</translation>
    </message>
    <message>
        <source>Starts reducing gradients during the last backward pass.</source>
        <translation>在最后一次反向传播期间就开始归约梯度。</translation>
    </message>
    <message>
        <source>Cut between modules only</source>
        <translation>只在模块之间切分</translation>
    </message>
    <message>
        <source>The planner cuts only where a module begins or ends.</source>
        <translation>规划器只在模块的开头或结尾处切分。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::PlanJobs</name>
    <message>
        <source>Profiling %1…</source>
        <translation>正在剖析 %1…</translation>
    </message>
    <message>
        <source>Planning…</source>
        <translation>正在规划…</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Prediction</name>
    <message>
        <source>Predicted</source>
        <translation>预测</translation>
    </message>
    <message>
        <source>per step</source>
        <translation>每步</translation>
    </message>
    <message>
        <source>The simulated time of one training step.</source>
        <translation>模拟得到的一个训练步的耗时。</translation>
    </message>
    <message>
        <source>samples/s</source>
        <translation>样本/秒</translation>
    </message>
    <message>
        <source>What a step trains on, divided by its time.</source>
        <translation>每步训练的数据量除以每步耗时。</translation>
    </message>
    <message>
        <source>bubble</source>
        <translation>气泡</translation>
    </message>
    <message>
        <source>The share of the step in which the lanes that compute are idle.</source>
        <translation>一步之中计算通道空闲的比例。</translation>
    </message>
    <message>
        <source>peak memory</source>
        <translation>内存峰值</translation>
    </message>
    <message>
        <source>On the fullest device.</source>
        <translation>取占用最高的设备。</translation>
    </message>
    <message>
        <source>Estimated from a data sheet</source>
        <translation>根据规格表估算</translation>
    </message>
    <message>
        <source>micro-batches/s</source>
        <translation>微批次/秒</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::ProblemsPanel</name>
    <message>
        <source>Problems</source>
        <translation>问题</translation>
    </message>
    <message>
        <source>Nothing holds this plan back: the passes themselves take %1 of the step.</source>
        <translation>此方案没有明显的制约因素：计算本身占每步的 %1。</translation>
    </message>
    <message>
        <source>%1 (%2, speed %3)</source>
        <translation>%1（%2，速度 %3）</translation>
    </message>
    <message>
        <source>%1 (speed %2)</source>
        <translation>%1（速度 %2）</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RecipeDraft</name>
    <message>
        <source>%1 has not been downloaded yet.</source>
        <translation>%1 尚未下载。</translation>
    </message>
    <message>
        <source>Change %1</source>
        <translation>更改%1</translation>
    </message>
    <message>
        <source>The last change of the recipe was cancelled.</source>
        <translation>对训练配置的上一次更改已取消。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RecipeForm</name>
    <message>
        <source>%1 cannot be “%2”. Write a count like 1000, and other numbers like 0.05 or 5e-4.</source>
        <translation>%1不能是“%2”。整数请写成 1000 的形式，其他数值请写成 0.05 或 5e-4 的形式。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RecipePage</name>
    <message>
        <source>Learning rate</source>
        <translation>学习率</translation>
    </message>
    <message>
        <source>Drawn once the length of the run is known</source>
        <translation>确定运行步数后绘制</translation>
    </message>
    <message>
        <source>Revert</source>
        <translation>还原</translation>
    </message>
    <message>
        <source>Not in use yet</source>
        <translation>尚未生效</translation>
    </message>
    <message>
        <source>from the data</source>
        <translation>由数据决定</translation>
    </message>
    <message>
        <source>Image size</source>
        <translation>图像尺寸</translation>
    </message>
    <message>
        <source>The side of the square that images are brought to</source>
        <translation>图像被调整成的正方形的边长</translation>
    </message>
    <message>
        <source>Mean</source>
        <translation>均值</translation>
    </message>
    <message>
        <source>Subtracted from each channel of pixels from 0 to 1</source>
        <translation>像素缩放到 0 至 1 后，各通道减去的值</translation>
    </message>
    <message>
        <source>Deviation</source>
        <translation>标准差</translation>
    </message>
    <message>
        <source>What each channel is then divided by</source>
        <translation>各通道随后除以的值</translation>
    </message>
    <message>
        <source>Sequence length</source>
        <translation>序列长度</translation>
    </message>
    <message>
        <source>Tokens in a sample of text</source>
        <translation>每个文本样本的词元数</translation>
    </message>
    <message>
        <source>Test share</source>
        <translation>测试集比例</translation>
    </message>
    <message>
        <source>The share held out of data that comes without a split</source>
        <translation>数据未划分时，留作测试集的比例</translation>
    </message>
    <message>
        <source>Shuffle</source>
        <translation>打乱顺序</translation>
    </message>
    <message>
        <source>Take the samples in a new order in each epoch</source>
        <translation>每轮以新的顺序读取样本</translation>
    </message>
    <message>
        <source>Augment</source>
        <translation>数据增强</translation>
    </message>
    <message>
        <source>Evaluate</source>
        <translation>评估</translation>
    </message>
    <message>
        <source>Score the test data after each epoch</source>
        <translation>每轮结束后在测试集上评估</translation>
    </message>
    <message>
        <source>Data</source>
        <translation>数据</translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>Binary cross-entropy</source>
        <translation>二元交叉熵</translation>
    </message>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>The model&apos;s output that the loss reads: its name, or its index from 0</source>
        <translation>损失所读取的模型输出：名称，或从 0 起的序号</translation>
    </message>
    <message>
        <source>Class axis</source>
        <translation>类别维度</translation>
    </message>
    <message>
        <source>The axis of that output that holds the classes</source>
        <translation>该输出中表示类别的维度</translation>
    </message>
    <message>
        <source>Ignore index</source>
        <translation>忽略的标签</translation>
    </message>
    <message>
        <source>The target that the loss skips</source>
        <translation>损失跳过的目标值</translation>
    </message>
    <message>
        <source>Optimizer</source>
        <translation>优化器</translation>
    </message>
    <message>
        <source>At its highest</source>
        <translation>最高值</translation>
    </message>
    <message>
        <source>Momentum</source>
        <translation>动量</translation>
    </message>
    <message>
        <source>Nesterov&apos;s form</source>
        <translation>Nesterov 动量</translation>
    </message>
    <message>
        <source>Weight decay</source>
        <translation>权重衰减</translation>
    </message>
    <message>
        <source>Clip norm</source>
        <translation>梯度裁剪</translation>
    </message>
    <message>
        <source>The largest norm of the whole gradient</source>
        <translation>整个梯度的最大范数</translation>
    </message>
    <message>
        <source>off</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Warm-up steps</source>
        <translation>预热步数</translation>
    </message>
    <message>
        <source>Steps over which the rate rises first</source>
        <translation>学习率先行上升的步数</translation>
    </message>
    <message>
        <source>Rate schedule</source>
        <translation>学习率调度</translation>
    </message>
    <message>
        <source>Constant</source>
        <translation>恒定</translation>
    </message>
    <message>
        <source>Cosine</source>
        <translation>余弦</translation>
    </message>
    <message>
        <source>Linear</source>
        <translation>线性</translation>
    </message>
    <message>
        <source>Cosine, then linear</source>
        <translation>先余弦后线性</translation>
    </message>
    <message>
        <source>Final rate</source>
        <translation>最终学习率</translation>
    </message>
    <message>
        <source>The rate that it falls to</source>
        <translation>学习率最终降到的值</translation>
    </message>
    <message>
        <source>Linear after</source>
        <translation>转为线性的位置</translation>
    </message>
    <message>
        <source>A share of the run, from 0 to 1</source>
        <translation>占整个运行的比例，0 至 1</translation>
    </message>
    <message>
        <source>Epochs</source>
        <translation>轮数</translation>
    </message>
    <message>
        <source>Passes over the data</source>
        <translation>遍历数据的次数</translation>
    </message>
    <message>
        <source>Steps</source>
        <translation>步数</translation>
    </message>
    <message>
        <source>If given, they count in place of the epochs</source>
        <translation>填写后取代轮数</translation>
    </message>
    <message>
        <source>from the epochs</source>
        <translation>由轮数决定</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>Crop images at random, and mirror them if allowed</source>
        <translation>随机裁剪图像，允许时还会水平翻转</translation>
    </message>
    <message>
        <source>Mirror images</source>
        <translation>水平翻转</translation>
    </message>
    <message>
        <source>For CIFAR only</source>
        <translation>仅用于 CIFAR</translation>
    </message>
    <message>
        <source>Yes</source>
        <translation>是</translation>
    </message>
    <message>
        <source>No</source>
        <translation>否</translation>
    </message>
    <message>
        <source>Mirroring changes what digits, letters and arrows mean</source>
        <translation>翻转会改变数字、字母和箭头的含义</translation>
    </message>
    <message>
        <source>Bytes as tokens</source>
        <translation>以字节为词元</translation>
    </message>
    <message>
        <source>Take a text&apos;s bytes as the tokens, whatever the model&apos;s vocabulary</source>
        <translation>无论模型的词表多大，都把文本的字节当作词元</translation>
    </message>
    <message>
        <source>Cross-entropy</source>
        <translation>交叉熵</translation>
    </message>
    <message>
        <source>Mean squared error</source>
        <translation>均方误差</translation>
    </message>
    <message>
        <source>The model&apos;s own</source>
        <translation>模型自带</translation>
    </message>
    <message>
        <source>Label smoothing</source>
        <translation>标签平滑</translation>
    </message>
    <message>
        <source>Seed</source>
        <translation>随机种子</translation>
    </message>
    <message>
        <source>For zoo weights, shuffling, augmentation and dropout</source>
        <translation>用于模型库权重、打乱顺序、数据增强和 Dropout</translation>
    </message>
    <message>
        <source>Weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>the model&apos;s own</source>
        <translation>模型自带</translation>
    </message>
    <message>
        <source>Choose weights</source>
        <translation>选择权重</translation>
    </message>
    <message>
        <source>Weights (*.safetensors *.pth *.pt *.bin *.index.json)</source>
        <translation>权重 (*.safetensors *.pth *.pt *.bin *.index.json)</translation>
    </message>
    <message>
        <source>Freeze</source>
        <translation>冻结</translation>
    </message>
    <message>
        <source>Parameters to leave untrained, such as conv1.*, layer1.*</source>
        <translation>不参与训练的参数，例如 conv1.*, layer1.*</translation>
    </message>
    <message>
        <source>nothing</source>
        <translation>无</translation>
    </message>
    <message>
        <source>Checkpoint every</source>
        <translation>检查点间隔</translation>
    </message>
    <message>
        <source>A number of steps</source>
        <translation>以步数计</translation>
    </message>
    <message>
        <source>5 minutes</source>
        <translation>5 分钟</translation>
    </message>
    <message>
        <source>As exported</source>
        <translation>按导出的图训练</translation>
    </message>
    <message>
        <source>Take the exported graph as it is, where it may differ from the model&apos;s code</source>
        <translation>即使导出的图可能与模型代码不同，也按原样使用</translation>
    </message>
    <message>
        <source>Tuned kernels</source>
        <translation>调优内核</translation>
    </message>
    <message>
        <source>Use Stagecraft&apos;s kernels where they are faster than LibTorch&apos;s. The model is profiled again.</source>
        <translation>在 Stagecraft 的内核比 LibTorch 的更快时使用前者。模型将重新剖析。</translation>
    </message>
    <message>
        <source>CUDA graphs</source>
        <translation>CUDA 图</translation>
    </message>
    <message>
        <source>On GPUs, record each pass once and replay it, which saves launching its kernels one by one</source>
        <translation>在 GPU 上，每次传播只录制一次再重放，省去逐个启动内核的开销</translation>
    </message>
    <message>
        <source>Run</source>
        <translation>运行</translation>
    </message>
    <message>
        <source>Launcher</source>
        <translation>启动器</translation>
    </message>
    <message>
        <source>none, or: mpiexec -n 2</source>
        <translation>无，或如 mpiexec -n 2</translation>
    </message>
    <message>
        <source>What goes before the command, such as “mpiexec -n 2” or “srun -N 2 --gpus-per-node 4”</source>
        <translation>加在命令之前的内容，例如“mpiexec -n 2”或“srun -N 2 --gpus-per-node 4”</translation>
    </message>
    <message>
        <source>Folder for runs</source>
        <translation>运行文件夹</translation>
    </message>
    <message>
        <source>On a cluster, one that all machines see</source>
        <translation>在集群上，须为所有机器都能访问的文件夹</translation>
    </message>
    <message>
        <source>Choose a folder for runs</source>
        <translation>选择存放运行的文件夹</translation>
    </message>
    <message>
        <source> s</source>
        <translation> 秒</translation>
    </message>
    <message>
        <source>automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>A .safetensors or .pth file, a folder, or an index of shards to start from</source>
        <translation>作为起点的 .safetensors 或 .pth 文件、文件夹或分片索引</translation>
    </message>
    <message>
        <source>Stall timeout</source>
        <translation>停滞超时</translation>
    </message>
    <message>
        <source>The run fails after so long without progress</source>
        <translation>超过此时间仍无进展，则运行失败</translation>
    </message>
    <message>
        <source>Command</source>
        <translation>命令</translation>
    </message>
    <message>
        <source>Launch</source>
        <translation>启动</translation>
    </message>
    <message>
        <source>over %L1 steps</source>
        <translation>共 %L1 步</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Recovery</name>
    <message>
        <source>Unsaved edits would not survive a crash: %1</source>
        <translation>若程序崩溃，未保存的编辑将丢失：%1</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Run</name>
    <message>
        <source>Starting…</source>
        <translation>正在启动…</translation>
    </message>
    <message>
        <source>Training</source>
        <translation>训练中</translation>
    </message>
    <message>
        <source>Pausing…</source>
        <translation>正在暂停…</translation>
    </message>
    <message>
        <source>Paused</source>
        <translation>已暂停</translation>
    </message>
    <message>
        <source>Changing the plan…</source>
        <translation>正在切换方案…</translation>
    </message>
    <message>
        <source>Stopping…</source>
        <translation>正在停止…</translation>
    </message>
    <message>
        <source>Finished</source>
        <translation>已完成</translation>
    </message>
    <message>
        <source>Stopped</source>
        <translation>已停止</translation>
    </message>
    <message>
        <source>Failed</source>
        <translation>失败</translation>
    </message>
    <message>
        <source>Interrupted</source>
        <translation>已中断</translation>
    </message>
    <message>
        <source>The trainer ended without giving a reason. See the log.</source>
        <translation>训练进程已退出，但未给出原因。请查看日志。</translation>
    </message>
    <message>
        <source>The trainer was killed, or its machine went down. Resume goes on from the last checkpoint.</source>
        <translation>训练进程被终止，或所在机器已宕机。“继续”将从最近的检查点恢复。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunActions</name>
    <message>
        <source>&amp;Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Finish the step, and save a checkpoint and the weights</source>
        <translation>完成当前步，并保存检查点和权重</translation>
    </message>
    <message>
        <source>Re-plan from This R&amp;un</source>
        <translation>根据此运行重新规划</translation>
    </message>
    <message>
        <source>Resume on &amp;Changed Data</source>
        <translation>在已更改的数据上继续(&amp;C)</translation>
    </message>
    <message>
        <source>Open Its P&amp;lan</source>
        <translation>打开其方案</translation>
    </message>
    <message>
        <source>Show Its &amp;Folder</source>
        <translation>显示其文件夹</translation>
    </message>
    <message>
        <source>Copy the Command to Resu&amp;me It</source>
        <translation>复制继续运行的命令</translation>
    </message>
    <message>
        <source>&amp;Pause</source>
        <translation>暂停</translation>
    </message>
    <message>
        <source>&amp;Resume</source>
        <translation>继续</translation>
    </message>
    <message>
        <source>Train Fu&amp;rther…</source>
        <translation>追加训练…</translation>
    </message>
    <message>
        <source>T&amp;ry Again</source>
        <translation>重试</translation>
    </message>
    <message>
        <source>Take It Off the L&amp;ist</source>
        <translation>从列表中移除</translation>
    </message>
    <message>
        <source>Move It to the Tras&amp;h…</source>
        <translation>移至回收站…</translation>
    </message>
    <message>
        <source>Train Further</source>
        <translation>追加训练</translation>
    </message>
    <message>
        <source>Steps in all. A falling learning rate is spread over the new total.</source>
        <translation>总步数。学习率的衰减将按新的总步数计算。</translation>
    </message>
    <message>
        <source>Remove Run</source>
        <translation>删除运行</translation>
    </message>
    <message>
        <source>Move %1 to the trash, with its weights and checkpoints?</source>
        <translation>要把 %1 连同其权重和检查点移至回收站吗？</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunList</name>
    <message>
        <source>%1 cannot be created. Choose another folder for runs on the Recipe page.</source>
        <translation>无法创建 %1。请在“配置”页中另选运行文件夹。</translation>
    </message>
    <message>
        <source>%1 cannot be moved to the trash. Stop the run, or delete the folder yourself.</source>
        <translation>无法把 %1 移至回收站。请先停止运行，或手动删除该文件夹。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunPlots</name>
    <message>
        <source>predicted</source>
        <translation>预测</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>Test accuracy</source>
        <translation>测试准确率</translation>
    </message>
    <message>
        <source>Learning rate</source>
        <translation>学习率</translation>
    </message>
    <message>
        <source>Samples/s</source>
        <translation>样本/秒</translation>
    </message>
    <message>
        <source>Utilization</source>
        <translation>利用率</translation>
    </message>
    <message>
        <source>Memory (MiB)</source>
        <translation>内存（MiB）</translation>
    </message>
    <message>
        <source>Ctrl+wheel zooms, dragging pans, and F or a double click follows the run again.</source>
        <translation>Ctrl+滚轮缩放，拖动平移，按 F 或双击可重新跟随运行。</translation>
    </message>
    <message>
        <source>training</source>
        <translation>训练</translation>
    </message>
    <message>
        <source>test</source>
        <translation>测试</translation>
    </message>
    <message>
        <source>top 1</source>
        <translation>Top-1</translation>
    </message>
    <message>
        <source>top 5</source>
        <translation>Top-5</translation>
    </message>
    <message>
        <source>measured</source>
        <translation>实测</translation>
    </message>
    <message>
        <source>device %1</source>
        <translation>设备 %1</translation>
    </message>
    <message>
        <source>mean of the devices</source>
        <translation>各设备均值</translation>
    </message>
    <message>
        <source>fullest device</source>
        <translation>占用最高的设备</translation>
    </message>
    <message>
        <source>Measured after each epoch</source>
        <translation>每轮结束后测量</translation>
    </message>
    <message>
        <source>Waiting for the first step</source>
        <translation>等待第一步完成</translation>
    </message>
    <message>
        <source>Not measured</source>
        <translation>未测量</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunSummary</name>
    <message>
        <source>%1 · step %L2 of %L3</source>
        <translation>%1 · 第 %L2 / %L3 步</translation>
    </message>
    <message>
        <source>Differences between the runs</source>
        <translation>各运行之间的差异</translation>
    </message>
    <message>
        <source>Progress of the run</source>
        <translation>运行进度</translation>
    </message>
    <message>
        <source>Loss</source>
        <translation>损失</translation>
    </message>
    <message>
        <source>Test accuracy</source>
        <translation>测试准确率</translation>
    </message>
    <message>
        <source>Learning rate</source>
        <translation>学习率</translation>
    </message>
    <message>
        <source>Time left</source>
        <translation>剩余时间</translation>
    </message>
    <message>
        <source>Time taken</source>
        <translation>已用时间</translation>
    </message>
    <message>
        <source>Samples/s (predicted: %1)</source>
        <translation>样本/秒（预测：%1）</translation>
    </message>
    <message>
        <source>Samples/s</source>
        <translation>样本/秒</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunTimeline</name>
    <message>
        <source>Error per stage</source>
        <translation>各阶段误差</translation>
    </message>
    <message>
        <source>Continue Under This Plan</source>
        <translation>按此方案继续</translation>
    </message>
    <message>
        <source>Open in Editor</source>
        <translation>在编辑器中打开</translation>
    </message>
    <message>
        <source>Stop after this step, and go on from its checkpoint</source>
        <translation>完成当前步后停止，再从该检查点继续</translation>
    </message>
    <message>
        <source>Edit the plan under the corrected costs</source>
        <translation>基于校正后的开销编辑方案</translation>
    </message>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
    <message>
        <source>of its passes in one step</source>
        <translation>按一步内的计算时间计</translation>
    </message>
    <message>
        <source>A better plan</source>
        <translation>更优方案</translation>
    </message>
    <message>
        <source>The run goes on under the new plan, from a checkpoint.</source>
        <translation>运行将从检查点起按新方案继续。</translation>
    </message>
    <message>
        <source>No step has been measured yet</source>
        <translation>尚未测得任何一步</translation>
    </message>
    <message>
        <source>Correct each stage&apos;s costs by what was measured, and plan again. The batch and the micro-batches stay, so the weights come out the same.</source>
        <translation>用实测结果校正各阶段的开销，然后重新规划。批次和微批次保持不变，因此得到的权重相同。</translation>
    </message>
    <message>
        <source>predicted %1 · measured %2 (%3)</source>
        <translation>预测 %1 · 实测 %2（%3）</translation>
    </message>
    <message>
        <source>measured; this run keeps no profile to predict from</source>
        <translation>实测；此运行未保存可供预测的性能剖析</translation>
    </message>
    <message>
        <source>Stage</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Predicted</source>
        <translation>预测</translation>
    </message>
    <message>
        <source>Measured</source>
        <translation>实测</translation>
    </message>
    <message>
        <source>Error</source>
        <translation>误差</translation>
    </message>
    <message>
        <source>Forward</source>
        <translation>前向</translation>
    </message>
    <message>
        <source>Backward</source>
        <translation>反向</translation>
    </message>
    <message>
        <source>Planning…</source>
        <translation>正在规划…</translation>
    </message>
    <message>
        <source>Under the corrected costs this plan is predicted to take %1 a step, and the planner finds none that is clearly faster.</source>
        <translation>按校正后的开销，此方案预计每步耗时 %1，规划器未找到明显更快的方案。</translation>
    </message>
    <message>
        <source>Predicted under the corrected costs: %1 a step instead of %2 (%3).
Nodes per stage: %4 · replicas: %5 · schedule: %6</source>
        <translation>按校正后的开销预测：每步耗时由 %2 降至 %1（%3）。
各阶段节点数：%4 · 副本数：%5 · 调度：%6</translation>
    </message>
    <message>
        <source>Again</source>
        <translation>再次规划</translation>
    </message>
    <message>
        <source>Re-plan from This Run</source>
        <translation>根据此运行重新规划</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::RunsPage</name>
    <message>
        <source>Runs</source>
        <translation>运行</translation>
    </message>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Settings</source>
        <translation>设置</translation>
    </message>
    <message>
        <source>tick to compare</source>
        <translation>勾选以对比</translation>
    </message>
    <message>
        <source>No runs yet. Train the plan, or open the folder of a run started elsewhere.</source>
        <translation>还没有运行。请训练当前方案，或打开在别处启动的运行的文件夹。</translation>
    </message>
    <message>
        <source>More</source>
        <translation>更多</translation>
    </message>
    <message>
        <source>Log</source>
        <translation>日志</translation>
    </message>
    <message>
        <source>This run has no log.</source>
        <translation>此运行没有日志。</translation>
    </message>
    <message>
        <source>Views of the run</source>
        <translation>运行视图</translation>
    </message>
    <message>
        <source>Metrics</source>
        <translation>指标</translation>
    </message>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::SampleView</name>
    <message>
        <source>%L1 to train, %L2 to test</source>
        <translation>训练 %L1 个，测试 %L2 个</translation>
    </message>
    <message numerus="yes">
        <source>%Ln class(es)</source>
        <translation>
            <numerusform>%Ln 个类别</numerusform>
        </translation>
    </message>
    <message>
        <source>Samples</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>Loading samples…</source>
        <translation>正在加载样本…</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::StageModel</name>
    <message>
        <source>Stage</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>Nodes</source>
        <translation>节点</translation>
    </message>
    <message>
        <source>Device</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>Choosing another swaps the two devices&apos; stages.</source>
        <translation>选择另一个设备会交换这两个设备上的阶段。</translation>
    </message>
    <message>
        <source>Replicas</source>
        <translation>副本</translation>
    </message>
    <message>
        <source>Copies of the stage. Devices are added if they need them.</source>
        <translation>该阶段的副本数。需要时会自动增加设备。</translation>
    </message>
    <message>
        <source>Streams</source>
        <translation>流</translation>
    </message>
    <message>
        <source>Layer streams: they run parts of one layer, and independent branches, side by side.</source>
        <translation>层内流：并行执行同一层的各部分以及相互独立的分支。</translation>
    </message>
    <message>
        <source>Recompute</source>
        <translation>重计算</translation>
    </message>
    <message>
        <source>Keeps only the stage&apos;s inputs, and runs its forward pass again for the backward pass.</source>
        <translation>只保留该阶段的输入，反向传播时重新执行前向传播。</translation>
    </message>
    <message>
        <source>Load</source>
        <translation>负载</translation>
    </message>
    <message>
        <source>Passes and transfers for one micro-batch, divided by the replicas.</source>
        <translation>一个微批次的计算与传输时间，除以副本数。</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>The peak on the stage&apos;s device, against the limit if there is one.</source>
        <translation>该阶段所在设备的峰值；如有上限，则与上限对比。</translation>
    </message>
    <message>
        <source>%1 of %2</source>
        <translation>%1 / %2</translation>
    </message>
    <message>
        <source>Change Device</source>
        <translation>更改设备</translation>
    </message>
    <message>
        <source>Change Stage %1</source>
        <translation>更改阶段 %1</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::StageTable</name>
    <message>
        <source>Stages</source>
        <translation>阶段</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::StatusBar</name>
    <message>
        <source>Progress</source>
        <translation>进度</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Show the active run</source>
        <translation>显示正在进行的运行</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::SweepPanel</name>
    <message>
        <source>Sweeps</source>
        <translation>参数扫描</translation>
    </message>
    <message>
        <source>layer</source>
        <translation>层内</translation>
    </message>
    <message>
        <source>stage</source>
        <translation>阶段</translation>
    </message>
    <message>
        <source>pipeline</source>
        <translation>流水线</translation>
    </message>
    <message>
        <source>replicas</source>
        <translation>副本</translation>
    </message>
    <message numerus="yes">
        <source>%n micro-batch(es)</source>
        <translation>
            <numerusform>%n 个微批次</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n layer stream(s)</source>
        <translation>
            <numerusform>%n 条层内流</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>%n stage stream(s)</source>
        <translation>
            <numerusform>%n 条阶段流</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>A pipeline over %n device(s)</source>
        <translation>
            <numerusform>%n 个设备上的流水线</numerusform>
        </translation>
    </message>
    <message numerus="yes">
        <source>Replicas on %n device(s)</source>
        <translation>
            <numerusform>%n 个设备上的副本</numerusform>
        </translation>
    </message>
    <message>
        <source>samples/s</source>
        <translation>样本/秒</translation>
    </message>
    <message>
        <source>micro-batches/s</source>
        <translation>微批次/秒</translation>
    </message>
    <message>
        <source>Estimated %1</source>
        <translation>估算的%1</translation>
    </message>
    <message>
        <source>Predicted %1</source>
        <translation>预测的%1</translation>
    </message>
    <message>
        <source>the dotted line is this plan</source>
        <translation>虚线为当前方案</translation>
    </message>
    <message>
        <source>hollow points exceed the memory</source>
        <translation>空心点超出内存上限</translation>
    </message>
    <message>
        <source>still planning…</source>
        <translation>仍在规划…</translation>
    </message>
    <message>
        <source>Micro-batches</source>
        <translation>微批次数</translation>
    </message>
    <message>
        <source>Streams</source>
        <translation>流</translation>
    </message>
    <message>
        <source>Devices</source>
        <translation>设备</translation>
    </message>
    <message>
        <source>%1: %2 %3 (%4)</source>
        <translation>%1：%2 %3（%4）</translation>
    </message>
    <message>
        <source>%1 · click or press Enter to adopt</source>
        <translation>%1 · 单击或按 Enter 采用</translation>
    </message>
    <message>
        <source>%1 · exceeds the memory</source>
        <translation>%1 · 超出内存上限</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::TimelineView</name>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::Training</name>
    <message>
        <source>&amp;Train</source>
        <translation>训练</translation>
    </message>
    <message>
        <source>Start a run of this plan and recipe</source>
        <translation>按此方案和训练配置启动运行</translation>
    </message>
    <message>
        <source>&amp;Copy as Command</source>
        <translation>复制为命令</translation>
    </message>
    <message>
        <source>&amp;Verify</source>
        <translation>验证</translation>
    </message>
    <message>
        <source>Compare a few steps under this plan with the same on one device</source>
        <translation>按此方案训练几步，并与单设备的结果比较</translation>
    </message>
    <message>
        <source>A profile from elsewhere holds costs but no model, so it cannot be trained. Open a .pt2 file or a model of the zoo.</source>
        <translation>外部的性能剖析文件只含开销而不含模型，无法训练。请打开 .pt2 文件或模型库中的模型。</translation>
    </message>
    <message>
        <source>Correct or revert the recipe first. %1</source>
        <translation>请先改正或还原训练配置。%1</translation>
    </message>
    <message>
        <source>The command is on the clipboard. Its run will appear on the Runs page.</source>
        <translation>命令已复制到剪贴板。它启动的运行将显示在“运行”页中。</translation>
    </message>
    <message>
        <source>The verification was cancelled.</source>
        <translation>验证已取消。</translation>
    </message>
    <message>
        <source>Cancel &amp;Verifying</source>
        <translation>取消验证</translation>
    </message>
    <message>
        <source>Verifying the plan…</source>
        <translation>正在验证方案…</translation>
    </message>
    <message>
        <source>The plan trains the same weights as one device: the largest relative difference is %1.</source>
        <translation>此方案训练出的权重与单设备一致：最大相对差异为 %1。</translation>
    </message>
    <message>
        <source>The plan&apos;s weights differ from one device&apos;s: the largest relative difference is %1.</source>
        <translation>此方案训练出的权重与单设备不一致：最大相对差异为 %1。</translation>
    </message>
</context>
<context>
    <name>stagecraft::gui::WelcomePage</name>
    <message>
        <source>Recent</source>
        <translation>最近打开</translation>
    </message>
    <message>
        <source>Cut a model into stages, see the step predicted, and train it.</source>
        <translation>把模型切分成阶段，查看每步的预测，然后开始训练。</translation>
    </message>
    <message>
        <source>What you open appears here. You can also drop a model, a profile, a plan or a run&apos;s folder on the window.</source>
        <translation>打开过的内容会显示在这里。也可以把模型、性能剖析文件、方案或运行文件夹拖入窗口。</translation>
    </message>
    <message>
        <source>Examples</source>
        <translation>示例</translation>
    </message>
    <message>
        <source>ResNet-20 in two stages</source>
        <translation>两阶段的 ResNet-20</translation>
    </message>
    <message>
        <source>The place to begin: a small network, trained in minutes</source>
        <translation>从这里开始：几分钟即可训练完的小网络</translation>
    </message>
    <message>
        <source>ResNet-20 on two replicas</source>
        <translation>两个副本的 ResNet-20</translation>
    </message>
    <message>
        <source>Data parallelism, to compare with the pipeline</source>
        <translation>数据并行，可与流水线对比</translation>
    </message>
    <message>
        <source>GPT with a zero-bubble schedule</source>
        <translation>采用零气泡调度的 GPT</translation>
    </message>
    <message>
        <source>A language model whose weight gradients fill the gaps</source>
        <translation>用权重梯度计算填补空隙的语言模型</translation>
    </message>
    <message>
        <source>Vision transformer, interleaved</source>
        <translation>交错调度的视觉 Transformer</translation>
    </message>
    <message>
        <source>Four stages take turns on two devices</source>
        <translation>四个阶段轮流使用两个设备</translation>
    </message>
    <message>
        <source>GoogLeNet, cut across branches</source>
        <translation>跨分支切分的 GoogLeNet</translation>
    </message>
    <message>
        <source>Each branch can be cut in a place of its own</source>
        <translation>每个分支都可以在不同位置切分</translation>
    </message>
    <message>
        <source>DenseNet-121</source>
        <translation>DenseNet-121</translation>
    </message>
    <message>
        <source>A large graph, where many tensors cross each cut</source>
        <translation>大型计算图，每个切分处都有许多张量穿过</translation>
    </message>
    <message>
        <source>on generated data</source>
        <translation>使用自动生成的数据</translation>
    </message>
    <message>
        <source>Unsaved edits of %1 were left on %2.</source>
        <translation>%1 有未保存的编辑，时间为 %2。</translation>
    </message>
    <message>
        <source>Restore</source>
        <translation>恢复</translation>
    </message>
    <message>
        <source>Discard</source>
        <translation>放弃</translation>
    </message>
    <message>
        <source>From the zoo</source>
        <translation>来自模型库</translation>
    </message>
</context>
</TS>
